"""A small, believable brain for a pottery shop, for screenshots and for trying the web app."""

from datetime import UTC, datetime, timedelta

from openbrain import Brain

# How many days ago, the kind, the tags, and the text.
MEMORIES = [
    (64, "decision", "hosting", "The shop is hosted on Heroku, as nobody has time to run servers."),
    (
        58,
        "decision",
        "database",
        "We chose Postgres over MongoDB for orders, because refunds need transactions.",
    ),
    (
        45,
        "fact",
        "shipping",
        "Parcels to Switzerland need a customs form, which DHL makes from the order.",
    ),
    (40, "fact", "shipping", "Free shipping starts at 60 euros."),
    (
        33,
        "insight",
        "kiln",
        "The celadon glaze crazes when the kiln cools faster than 80 degrees an hour.",
    ),
    (
        30,
        "fact",
        "kiln",
        "Stoneware is fired to 1240 degrees in the Rohde kiln, with a soak of 20 minutes.",
    ),
    (
        21,
        "meeting",
        "wholesale",
        "Met with the Harbour Café: they want 120 mugs by spring, and pay through Stripe.",
    ),
    (
        15,
        "insight",
        "checkout",
        "Double orders came from Stripe resending webhooks that took over ten seconds.",
    ),
    (
        12,
        "decision",
        "checkout,database",
        "Each Stripe event id is stored in Postgres under a unique key.",
    ),
    (9, "preference", "", "Product texts are short and plain, with sizes in centimetres."),
    (
        6,
        "reference",
        "shipping",
        "The DHL rates for fragile goods are in the shared drive, under Logistics.",
    ),
    (3, "question", "wholesale", "Should wholesale orders get their own price list in Stripe?"),
    (2, "fact", "shipping", "Free shipping now starts at 80 euros."),
    (
        1,
        "insight",
        "kiln",
        "Mugs warp less in the Rohde kiln when they dry upside down for two days.",
    ),
]
TASKS = [
    ("Send the quote for 120 mugs", "yesterday", "high", "Café order"),
    ("Test refunds end to end", "today", None, "New checkout"),
    ("Order 200 kg of stoneware", "in 3 days", None, "Café order"),
    ("Move invoice rendering to a queue", "in 6 days", None, "New checkout"),
    ("Renew the market licence", "in 12 days", None, None),
]
CONVERSATION = [
    "The order page is slow again. Can you look?",
    "The root cause is a missing index on orders.customer_id, so each page reads the whole table.",
    "Good. We decided to keep orders for ten years, because the tax office requires it.",
    "Understood. I have added the index, and the tests pass.",
    "From now on, run migrations on staging first.",
]


def fill(brain: Brain) -> None:
    now, saved = datetime.now(UTC), []
    for days, kind, tags, text in MEMORIES:
        saved.append(
            brain.capture(text, kind=kind, tags=tags, created_at=now - timedelta(days=days))
        )
    brain.link(saved[8].id, saved[7].id, type="cites")
    brain.link(saved[8].id, saved[1].id)
    brain.link(saved[4].id, saved[5].id)
    brain.project_create(
        "New checkout", goal="No double orders, and refunds in one click.", repos="pottery/shop"
    )
    brain.project_create(
        "Café order", goal="Deliver 120 mugs to the Harbour Café.", due="in 10 weeks"
    )
    brain.project_create("Glaze tests", goal="A celadon that does not craze.")
    for text, due, priority, project in TASKS:
        brain.task_create(text, due=due, priority=priority, project=project)
    brain.note_create(
        "Firing schedule",
        "For the [[Café order]] and the [[Glaze tests]].\n\n## Steps\n\n"
        "1. Bisque to **950 °C**\n2. Glaze firing to 1240 °C\n3. Cool at 60 °C an hour",
        tags="kiln",
    )
    agent = brain.acting_as(agent="claude-code", is_person=False, source="mcp", session="monday")
    moved = "The shop moved from Heroku to Fly.io, which halves the bill."
    agent.capture(moved, kind="decision", tags="hosting", supersedes=saved[0].id)
    agent.capture("Never deploy on the day of a market.", kind="rule")
    turns = [
        {"role": "assistant" if n % 2 else "user", "text": text, "key": str(n)}
        for n, text in enumerate(CONVERSATION)
    ]
    agent.call("record", {"turns": turns, "session": "monday"})
    brain.distil()
    brain.audit(all_=True)
    brain.wiki_refresh("kiln")
