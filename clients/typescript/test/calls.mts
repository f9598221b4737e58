// Compiled, never run. tsc fails if it accepts a line that is marked as an error.

import { BrainError, connect, type Hit } from "openbrain-client";

const brain = connect("https://brain.example", "token");

const hits: Hit[] = (await brain.search({ query: "kiln", effort: "fast", tags: ["a"] })).results;
const saved = await brain.capture({ text: "The kiln is hot", entities: [{ name: "kiln" }] });
if (!saved.spooled) console.log(hits, saved.title.length, (await brain.status()).memories + 1);
// A result is a JSON object, which it would not be if it were declared as an interface.
await brain.capture({ text: "Found before", metadata: hits[0] });

// @ts-expect-error: it may have been spooled
saved.title;
// @ts-expect-error: no such argument
brain.search({ query: "kiln", querry: "kiln" });
// @ts-expect-error: the query is missing
brain.search({ limit: 1 });
// @ts-expect-error: not a number
brain.search({ query: "kiln", limit: "1" });
// @ts-expect-error: not one of the choices
brain.search({ query: "kiln", effort: "slow" });
// @ts-expect-error: it may be null
hits[0].ref.length;
// @ts-expect-error: it runs only on the server's machine
brain.restore({ path: "backup.zip" });
// @ts-expect-error: no such code
new BrainError("away", "").code === "gone";
