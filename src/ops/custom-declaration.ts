/** An operator's own operation, as the config gives it. */
import type { RiskLevel } from "./operation.ts";

export interface DeclaredParameter {
  type: "string" | "integer" | "switch" | "readPath" | "writePath";
  /** A regex for the whole value. */
  pattern?: string;
  choices?: string[];
  /** The word that a switch stands for. */
  flag?: string;
  optional?: boolean;
}

export interface Declared {
  name: string;
  description: string;
  command: string[];
  parameters: Record<string, DeclaredParameter>;
  risk?: RiskLevel;
  sudo?: boolean;
}

/** Doubled braces, as in Docker's templates, are no placeholder. */
export const PLACEHOLDER = /(?<!\{)\{([A-Za-z]\w*)\}(?!\})/g;
