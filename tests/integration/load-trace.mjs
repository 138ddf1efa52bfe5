// Prints how many processes DevTools' trace engine finds on the threads of a trace.
// Usage: node load-trace.mjs NODE_MODULES_PARENT TRACE
import { readFileSync } from "node:fs";

const [, , prefix, path] = process.argv;
globalThis.DOMRect ??= class {};
const Trace = await import(`${prefix}/node_modules/@paulirish/trace_engine/models/trace/trace.js`);

const model = Trace.TraceModel.Model.createWithAllHandlers();
await model.parse(JSON.parse(readFileSync(path, "utf8")).traceEvents);
const threads = [...model.parsedTrace().data.Renderer.processes.values()].flatMap((group) => [...group.threads.values()]);
console.log(threads.flatMap((thread) => thread.entries).filter((entry) => entry.ph === "X").length);
