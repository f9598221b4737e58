# For Socket Mode. To use the Events API instead, turn socket_mode_enabled off and add
# `request_url: https://YOUR-SERVER/slack/events` under event_subscriptions.
display_information:
  name: Open Brain
  description: Remembers what is said in chosen channels, and answers when mentioned.
features:
  bot_user:
    display_name: brain
oauth_config:
  scopes:
    bot:
      - app_mentions:read
      - channels:history
      - groups:history
      - chat:write
      - users:read
settings:
  socket_mode_enabled: true
  event_subscriptions:
    bot_events:
      - app_mention
      - message.channels
      - message.groups
