// Copies a JSON report, with markup and a long word added to all of its free text.
import { text } from "node:stream/consumers";

const markup = `"'></pre></style></script><img src=x onerror=alert(1)><script>alert(1)</script>\u202e\x1b[2J\0${"W".repeat(2000)}`;
const fixed = ["kind", "verdict", "severity", "started"];
const deface = (key, value) => (typeof value === "string" && !fixed.includes(key) ? value + markup : value);
process.stdout.write(JSON.stringify(JSON.parse(await text(process.stdin)), deface));
