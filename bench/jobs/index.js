// A job has one way for each server that can do it, and one check for all of them. A way may use only what the job's
// wording gives and what its earlier calls have shown.
import { CHANGING } from "./changing.js";
import { OPERATING } from "./operating.js";
import { READING } from "./reading.js";

export const JOBS = [...READING, ...CHANGING, ...OPERATING];
