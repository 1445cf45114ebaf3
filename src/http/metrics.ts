/** Prometheus metrics. No label names a caller or a path. */
import { Counter, collectDefaultMetrics, Gauge, Histogram, Registry } from "prom-client";
import type { CallRecord } from "../call/audit.ts";

export class Metrics {
  readonly registry = new Registry();
  readonly #toolNames: ReadonlySet<string>;
  readonly #calls = new Counter({
    name: "haft_calls_total",
    help: "Calls, by tool and decision.",
    labelNames: ["tool", "decision"],
    registers: [this.registry],
  });
  readonly #durations = new Histogram({
    name: "haft_call_duration_seconds",
    help: "How long calls took, by tool.",
    labelNames: ["tool"],
    buckets: [0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10, 45],
    registers: [this.registry],
  });
  readonly #requests = new Counter({
    name: "haft_http_requests_total",
    help: "HTTP requests, by status.",
    labelNames: ["status"],
    registers: [this.registry],
  });

  constructor(toolNames: ReadonlySet<string>, sessionCount: () => number) {
    this.#toolNames = toolNames;
    collectDefaultMetrics({ register: this.registry, eventLoopMonitoringPrecision: 100 });
    const sessions: Gauge = new Gauge({
      name: "haft_sessions",
      help: "Open 2025-era sessions.",
      collect: () => sessions.set(sessionCount()),
      registers: [this.registry],
    });
  }

  countCall({ tool: asked, decision, durationMs }: CallRecord): void {
    // A caller can make up any number of names.
    const tool = this.#toolNames.has(asked) || /^resources\/(read|subscribe)$/.test(asked) ? asked : "other";
    this.#calls.inc({ tool, decision });
    this.#durations.observe({ tool }, durationMs / 1000);
  }

  countRequest(status: number): void {
    this.#requests.inc({ status });
  }
}
