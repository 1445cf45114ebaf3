import fc from "fast-check";

// The same cases on every run. Set SEED to explore others.
fc.configureGlobal({ seed: Number(process.env.SEED ?? 20261225) });

// They add a tenth of a second to the start of every Node program that a test runs.
delete process.env.NODE_EXTRA_CA_CERTS;
