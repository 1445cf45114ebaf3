/** What can be asked of an index. Each takes a snapshot, a relative path that narrows it, and plain data. */

import { outdate } from "../summaries/summary-requests.ts";
import { assess, brokenCallers, touchedSince } from "./changes.ts";
import { dashboardGraph, graphVersion, symbolsOf } from "./dashboard-graph.ts";
import { declarations, importers, lineFacts, relatedClasses } from "./declarations.ts";
import { dependencies, outside, wholeGraph } from "./dependencies.ts";
import { context } from "./file-context.ts";
import { groups } from "./groups.ts";
import { mentions } from "./mentions.ts";
import { movedImports } from "./moved-imports.ts";
import { strandedImports } from "./moved-project.ts";
import { overview } from "./overview.ts";
import { findSymbol } from "./symbol-search.ts";

/** For when only the index's state is wanted. */
function nothing(): void {}

export const QUERIES = {
  overview,
  findSymbol,
  declarations,
  lineFacts,
  relatedClasses,
  importers,
  movedImports,
  strandedImports,
  dependencies,
  outside,
  groups,
  context,
  wholeGraph,
  touchedSince,
  assess,
  brokenCallers,
  mentions,
  dashboardGraph,
  graphVersion,
  symbolsOf,
  outdate,
  nothing,
};

export type Queries = typeof QUERIES;
