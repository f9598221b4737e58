"""Texts with and without secrets, which both clients must mask alike."""

RANDOM = "Zk3vQ9xT7bLm2Rw8Yc5Hn1Pd6Fs4Gj0AeUiOo9Xq"
PEM_BODY = f"{RANDOM}\n{RANDOM}=="

WITH_SECRETS = [
    (f"use sk-ant-api03-{RANDOM} now", "use [masked Anthropic key] now"),
    (f"OPENAI=sk-{RANDOM}", "OPENAI=[masked OpenAI key]"),
    (f"(ghp_{RANDOM})", "([masked GitHub token])"),
    ("id AKIA" + "IOSFODNN7EXAMPLE.", "id [masked AWS key]."),
    (f"AIza{RANDOM[:35]}", "[masked Google key]"),
    (f"xoxb-123456-{RANDOM}", "[masked Slack token]"),
    (f"sk_live_{RANDOM}", "[masked Stripe key]"),
    (f"hf_{RANDOM}", "[masked API token]"),
    (f"eyJ{RANDOM}.eyJ{RANDOM}.{RANDOM}", "[masked JWT]"),
    ("postgres://app:p@ss@db/shop", "postgres://app:[masked URL password]@db/shop"),
    ("mysql://root:*ab/cd1@db/@x", "mysql://root:[masked URL password]@db/@x"),
    ("DB_PASSWORD=Tr0ub4dor&3xyzzy", "DB_PASSWORD=[masked secret]"),
    ("password: $uperS3cret(99).", "password: [masked secret]."),
    ("?token=abc123def456&page=2", "?token=[masked secret]&page=2"),
    ("redis://:hunter2@cache", "redis://:[masked URL password]@cache"),
    (f"Authorization: Bearer {RANDOM}", "Authorization: Bearer [masked bearer token]"),
    ('{"db_password": "c0rrect-horse"}', '{"db_password": "[masked secret]"}'),
    (f"aws_secret_access_key = {RANDOM}", "aws_secret_access_key = [masked secret]"),
    (
        f"a\n-----BEGIN RSA PRIVATE KEY-----\n{PEM_BODY}\n-----END RSA PRIVATE KEY-----\nb",
        "a\n[masked private key]\nb",
    ),
    (f"-----BEGIN PRIVATE KEY-----\n{PEM_BODY}\ncut off", "[masked private key]\ncut off"),
]

ORDINARY = [
    "commit 9fceb02d0ae598e95dc970b74767f19372d61af8",
    "id 123e4567-e89b-12d3-a456-426614174000",
    "the task-management-system-for-teams-2024 branch",
    "sk-learn-pipeline-with-2-steps-and-more",
    "the password: ask the office manager",
    "token = ${GITHUB_TOKEN_2}",
    "postgres://app:${PASSWORD}@db",
    "http://localhost:8080/people/@ana",
    "http://localhost:3000?email=ana@example.com",
    "The design token: color-blue-500",
    "the bearer of responsibilities",
    "api_key = load_key2(path)",
]

COMMAND_LINES = [
    "deploy --password {}",
    "curl -s -u admin:{} x",
    "mysql -h db -p{}",
    "export DB_PASS={}",
]
