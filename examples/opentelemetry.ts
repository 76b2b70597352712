// Makes OpenTelemetry spans from a client's events. Run: npx tsx examples/opentelemetry.ts
import type { Span } from "@opentelemetry/api";
import {
  BasicTracerProvider,
  ConsoleSpanExporter,
  SimpleSpanProcessor,
} from "@opentelemetry/sdk-trace-base";
import type { EvoLinkEvent } from "evolink-sdk";
import { connect } from "./connect.js";

const spanProcessors = [new SimpleSpanProcessor(new ConsoleSpanExporter())];
const tracer = new BasicTracerProvider({ spanProcessors }).getTracer("evolink");
const tasks = new Map<string, Span>();

function onEvent(event: EvoLinkEvent): void {
  if (event.type === "request") {
    const attributes = { "url.path": event.route, "http.response.status_code": event.status ?? 0 };
    tracer
      .startSpan(event.method, { attributes, startTime: Date.now() - event.milliseconds })
      .end();
  }
  if (event.type === "accepted" && !event.replayed)
    tasks.set(
      event.task_id,
      tracer.startSpan("evolink task", { attributes: { id: event.task_id } }),
    );
  if (event.type === "ended") {
    tasks
      .get(event.task_id)
      ?.setAttributes({ status: event.status, cost_usd: event.cost?.usd })
      .end();
    tasks.delete(event.task_id);
  }
}

const input = { prompt: "a paper lighthouse" };
await connect({ onEvent }).tasks.run({ model: "z-image-turbo", input, max_cost_usd: 0.05 });
