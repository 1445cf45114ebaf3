/** Gathers a rename's edits. A server can miss files, so every place that it leaves alone is looked at again. */

import { ToolError } from "../../base/errors.ts";
import { LIMITS } from "../../base/limits.ts";
import { languageOf } from "../../languages/languages.ts";
import { treeOf } from "../../languages/shared/parser-client.ts";
import type { SyntaxNode } from "../../languages/shared/syntax-tree.ts";
import type { Document, Spot } from "../../lsp/document.ts";
import { spotKey } from "../../lsp/document.ts";
import { ServerRefusal } from "../../lsp/server-process.ts";
import type { Edits } from "../../lsp/session.ts";
import { PACKAGE_FOLDERS } from "../../policy/built-in-lists.ts";
import type { Splice } from "../../text/edits/editable-text.ts";
import { toLf } from "../../text/lines.ts";
import { wordOffsets } from "../../text/words.ts";
import type { Turn } from "./server-access.ts";
import { definitionsAt } from "./server-access.ts";
import type { Problem } from "./sites.ts";

export interface Target {
  name: string;
  newName: string;
  /** Its declarations, the one that was asked for first. */
  origins: Spot[];
  /** The lines on which the index is sure that it is used, as `line path`. */
  certain: ReadonlySet<string>;
}

export interface FileEdits {
  document: Document;
  /** By where each starts. */
  splices: Map<number, Splice>;
}

export class RenameEdits {
  readonly files = new Map<string, FileEdits>();
  readonly moves = new Map<string, string>();
  /** Where the name stays and the server cannot tell what it means: in strings, comments and untyped code. */
  unknown: Spot[] = [];
  /** Where it stays because it means something else. */
  others: Spot[] = [];
  readonly #turn: Turn;
  readonly #target: Target;
  /** Where only the name is replaced. Elsewhere the old one stays beside it, as in `{ old: new }`. */
  readonly #plain = new Set<string>();
  #definitions = new Map<Spot, Spot[]>();
  #documents: readonly Document[] = [];
  readonly #trees = new Map<Document, Promise<SyntaxNode>>();

  constructor(turn: Turn, target: Target) {
    this.#turn = turn;
    this.#target = target;
  }

  get count(): number {
    return [...this.files.values()].reduce((sum, { splices }) => sum + splices.size, 0);
  }

  isPlain(spot: Spot): boolean {
    return this.#plain.has(spotKey(spot));
  }

  definitionsOf(spot: Spot): Spot[] {
    return this.#definitions.get(spot) ?? [];
  }

  /** `documents` are all that have the name. */
  async gather(documents: readonly Document[]): Promise<void> {
    const { name, origins } = this.#target;
    const byPath = new Map(documents.map((document) => [document.path, document]));
    const isEdited = (spot: Spot): boolean => this.#isEdited(spot, byPath.get(spot.path));
    for (const origin of origins) if (!this.isPlain(origin) && !isEdited(origin)) await this.#renameOrigin(origin);
    if (!origins.some((origin) => this.files.has(origin.path)) && this.moves.size === 0)
      throw new ServerRefusal(
        `${name} cannot be renamed there. It may be a keyword, belong to a library, or be assigned to a prototype or an untyped object`,
      );
    const spots = documents.flatMap((document) => document.spotsOf(name)).filter((spot) => !isEdited(spot));
    this.#documents = documents;
    this.#definitions = await definitionsAt(this.#turn, spots);
    await this.#addMissed();
  }

  /** While the server sees the new texts: the renamed accesses that no type error would guard, and that lead nowhere. */
  async lostAccesses(moved: (spot: Spot) => Spot): Promise<Spot[]> {
    const accesses = [...this.files.values()]
      .filter(({ document }) => this.others.length > 0 && this.#turn.session.spec.uncheckedFiles?.test(document.path))
      .flatMap(({ document, splices }) =>
        [...splices.keys()].filter((start) => document.text[start - 1] === ".").map((start) => document.spotAt(start)),
      );
    const spots = accesses.map(moved);
    const now = await definitionsAt(this.#turn, spots);
    return accesses.filter((_, at) => now.get(spots[at] as Spot)?.length === 0);
  }

  /** From a use, a rename reaches the member of each type that the value may have. Returns whether it found more. */
  async extendFrom(uses: readonly Spot[]): Promise<boolean> {
    const before = this.count;
    for (const spot of uses) await this.#renameAt(spot, true);
    await this.#addMissed();
    return this.count > before;
  }

  /**
   * While the server sees the new texts: the places that were left, and no longer lead where they did. It renames the
   * alias in `export { default as Old }`, but not its users if the default is an expression such as `memo(Old)`.
   */
  async cutOff(moved: (spot: Spot) => Spot): Promise<Spot[]> {
    const spots = this.others.map(moved);
    const now = await definitionsAt(this.#turn, spots);
    const stillLeads = (spot: Spot, at: number): boolean =>
      this.definitionsOf(spot).some(({ path, line }) =>
        now.get(spots[at] as Spot)?.some((each) => each.path === path && each.line === line),
      );
    return this.others.filter((spot, at) => !stillLeads(spot, at));
  }

  async include(spots: readonly Spot[]): Promise<void> {
    for (const spot of spots) await this.#include(spot, (await this.#turn.session.open(spot.path)) as Document);
    await this.#addMissed();
  }

  /**
   * Where types fit by their shape, members that no declaration links must have one name. So each error that the rename
   * would cause points to more of it. Returns whether any did.
   */
  async extendTo(problems: readonly Problem[]): Promise<boolean> {
    const { name } = this.#target;
    const before = this.count;
    for (const { path, line, endLine } of problems) {
      const document = this.#documents.find((each) => each.path === path);
      for (const spot of document
        ?.spotsOf(name)
        .filter((each) => document.lineOf(each) >= line && document.lineOf(each) <= endLine) ?? []) {
        const meant = await this.#turn.session.locations("definition", spot);
        if (!meant.every((each) => this.#documents.some(({ path: known }) => known === each.path))) continue;
        for (const each of [spot, ...meant]) if (!this.isPlain(each)) await this.#renameMember(each);
      }
    }
    await this.#addMissed();
    return this.count > before;
  }

  /** Not a shorthand, at which a server would rename the variable. */
  async #renameMember(spot: Spot): Promise<void> {
    const document = (await this.#turn.session.open(spot.path)) as Document;
    const { type = "", text, start = 0, end = 0 } = (await this.nodeAt(document, document.offsetOf(spot))) ?? {};
    if (text !== this.#target.name) return;
    if (type.startsWith("shorthand_property"))
      await this.#add(document, { start, end, text: `${this.#target.newName}: ${text}` });
    else if (type === "property_identifier") await this.#renameAt(spot, true);
  }

  async #renameOrigin(origin: Spot): Promise<void> {
    const { session } = this.#turn;
    try {
      await this.#renameAt(origin, false);
    } catch (error) {
      // It does not know that the interface and all its implementations are renamed too.
      if (!(error instanceof ServerRefusal) || !session.spec.isStructural || !/interface/.test(error.message))
        throw error;
      for (const spot of await session.locations("references", origin)) {
        requireRenamable(this.#turn, spot.path, this.#target.name);
        const document = await session.open(spot.path);
        if (document?.text.startsWith(this.#target.name, document.offsetOf(spot)))
          await this.#add(document, this.#spliceAt(spot, document));
      }
    }
  }

  async #addMissed(): Promise<void> {
    const { certain } = this.#target;
    const byPath = new Map(this.#documents.map((document) => [document.path, document]));
    const isEdited = (spot: Spot): boolean => this.#isEdited(spot, byPath.get(spot.path));
    const spots = [...this.#definitions.keys()].sort((a, b) =>
      a.path === b.path ? a.line - b.line : a.path < b.path ? -1 : 1,
    );
    const meant = (spot: Spot): Spot[] => this.definitionsOf(spot);
    const isLost = (spot: Spot): boolean => {
      const document = byPath.get(spot.path) as Document;
      // An import that leads nowhere is its own definition.
      const isUnresolved = meant(spot).every(
        (each) => each.path === spot.path && /\b(import|require)\b|^[\w$]+,?$/.test(document.lineText(each)),
      );
      return (
        isUnresolved &&
        certain.has(`${document.lineOf(spot)} ${spot.path}`) &&
        (meant(spot).length > 0 || this.#isOnlyOne(spot, document))
      );
    };
    for (let count = -1; count !== this.#plain.size; ) {
      count = this.#plain.size;
      for (const spot of spots) {
        const isMissed = meant(spot).length > 0 && meant(spot).every((each) => this.isPlain(each));
        if (isMissed || isLost(spot)) await this.#include(spot, byPath.get(spot.path) as Document);
      }
    }
    [this.unknown, this.others] = [[], []];
    for (const spot of spots.filter((each) => !isEdited(each))) {
      const isOther = meant(spot).some((each) => !this.isPlain(each)) && !(await this.#isPassedThrough(spot));
      (isOther ? this.others : this.unknown).push(spot);
    }
  }

  async #include(spot: Spot, document: Document): Promise<void> {
    if (this.#isEdited(spot, document) || !(await this.#isName(document, spot))) return;
    await this.#renameAt(spot, true);
    if (!this.#isEdited(spot, document)) await this.#add(document, this.#spliceAt(spot, document));
  }

  /** A keyword that `**kwargs` takes may end up anywhere. */
  async #isPassedThrough(spot: Spot): Promise<boolean> {
    const { session } = this.#turn;
    if (!session.spec.hasKeywordArguments) return false;
    const node = await this.nodeAtSpot(spot);
    if (node?.parent?.type !== "keyword_argument" || node.field !== "name") return false;
    const [meant] = this.#definitions.get(spot) as [Spot];
    const document = await session.document(meant.path);
    return document?.text.startsWith(this.#target.name, document.offsetOf(meant)) !== true;
  }

  async nodeAtSpot(spot: Spot): Promise<SyntaxNode | undefined> {
    const document = this.#documents.find(({ path }) => path === spot.path);
    return document && this.nodeAt(document, document.offsetOf(spot));
  }

  /** The names that are replaced. */
  async *nodes(): AsyncGenerator<[FileEdits, SyntaxNode]> {
    for (const file of this.files.values())
      for (const start of file.splices.keys()) {
        const node = await this.nodeAt(file.document, start);
        if (node?.text === this.#target.name) yield [file, node];
      }
  }

  /** The index tells only the line, so nothing else on it may have the name. */
  #isOnlyOne(spot: Spot, document: Document): boolean {
    return wordOffsets(document.lineText(spot), this.#target.name).length === 1;
  }

  #spliceAt(spot: Spot, document: Document): Splice {
    const start = document.offsetOf(spot);
    return { start, end: start + this.#target.name.length, text: this.#target.newName };
  }

  #isEdited(spot: Spot, document: Document | undefined): boolean {
    const splices = this.files.get(spot.path)?.splices;
    if (!splices || !document) return false;
    const { start, end } = this.#spliceAt(spot, document);
    return splices.has(start) || [...splices.values()].some((each) => each.start < end && each.end > start);
  }

  async nodeAt(document: Document, offset: number): Promise<SyntaxNode | undefined> {
    if (document.text.length > LIMITS.parseBytes) return undefined;
    const name = this.#turn.workspace.paths.basename(document.path);
    if (!languageOf(name)) return undefined;
    const tree = this.#trees.get(document) ?? treeOf(name, document.text);
    this.#trees.set(document, tree);
    return (await tree).leafAt(offset);
  }

  /** As opposed to a word in a comment, or in the path of an import. */
  async #isName(document: Document, spot: Spot): Promise<boolean> {
    const node = await this.nodeAt(document, document.offsetOf(spot));
    return node?.text === this.#target.name && !/string/.test(node.type);
  }

  async #renameAt(spot: Spot, mayFail: boolean): Promise<void> {
    const { session, workspace } = this.#turn;
    const { name, newName } = this.#target;
    const { byPath, moves } = await session.rename(spot, newName).catch((error: unknown): Edits => {
      if (!mayFail || !(error instanceof ServerRefusal)) throw error;
      return { byPath: new Map(), moves: [] };
    });
    for (const { source, destination } of moves) this.moves.set(source, destination);
    for (const [path, edits] of byPath) {
      if (edits.length === 0) continue;
      requireRenamable(this.#turn, path, name);
      const document = await session.open(path);
      if (!document)
        throw new ToolError(
          "NOT_TEXT",
          `${workspace.show(path)} uses ${name}, but cannot be read as text.`,
          "Use replace_text.",
        );
      for (const { range, newText } of edits)
        await this.#add(document, {
          start: document.offsetOf(range.start),
          end: document.offsetOf(range.end),
          text: toLf(newText),
        });
    }
  }

  async #add(document: Document, splice: Splice): Promise<void> {
    const { name, newName } = this.#target;
    const { isPassedOn } = this.#turn.session.spec;
    requireRenamable(this.#turn, document.path, name);
    const edits = this.files.get(document.path) ?? { document, splices: new Map<number, Splice>() };
    this.files.set(document.path, edits);
    if (edits.splices.has(splice.start)) return;
    const spot = document.spotAt(splice.start);
    const node = isPassedOn && splice.text !== newName ? await this.nodeAt(document, splice.start) : undefined;
    const passesOn = node?.text === name && isPassedOn?.(node);
    edits.splices.set(splice.start, passesOn ? { ...splice, text: newName } : splice);
    if (passesOn || splice.text === newName) this.#plain.add(spotKey(spot));
    if (passesOn) await this.#renameAt(spot, true);
  }
}

/** It names no file that the caller may not read. */
export function requireRenamable({ workspace, project }: Turn, path: string, name: string): void {
  const refusal = workspace.guard.refusal(path, "read");
  if (refusal === "outside" && PACKAGE_FOLDERS.test(path))
    throw new ToolError(
      "INVALID_INPUT",
      `A library declares ${name} too, and would no longer find it.`,
      "Keep its name.",
    );
  if (refusal) {
    const what = refusal === "outside" ? "outside the roots" : "that you may not read";
    throw new ToolError(
      "ACCESS_DENIED",
      `Renaming ${name} would change a file ${what}.`,
      "Nothing was changed. Tell the user.",
    );
  }
  if (PACKAGE_FOLDERS.test(path.slice(project.path.length)))
    throw new ToolError(
      "INVALID_INPUT",
      `${name} is also declared by an installed package, in ${workspace.show(path)}.`,
      "Keep its name.",
    );
}
