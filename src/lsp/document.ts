/** A file's text as a server has it. Positions count UTF-16 units, from 0. */

import type { Position } from "vscode-languageserver-types";
import { firstIndex } from "../base/binary-search.ts";
import { countNewlines, lineStarts } from "../text/lines.ts";
import { wordOffsets } from "../text/words.ts";

/** A position in a file. */
export interface Spot extends Position {
  path: string;
}

export const spotKey = ({ path, line, character }: Spot): string => `${line}:${character}:${path}`;

export class Document {
  readonly path: string;
  /** With LF line ends and no BOM. */
  readonly text: string;
  /** Servers differ on whether a lone CR ends a line. */
  readonly sent: string;
  #starts?: number[];

  constructor(path: string, text: string) {
    this.path = path;
    this.text = text;
    this.sent = text.replaceAll("\r", "\n");
  }

  offsetOf({ line, character }: Position): number {
    return (this.#lineStarts[line] ?? this.text.length) + character;
  }

  spotAt(offset: number): Spot {
    const line = firstIndex(this.#lineStarts, (start) => start > offset) - 1;
    return { path: this.path, line, character: offset - (this.#lineStarts[line] as number) };
  }

  /** As `read` numbers it. */
  lineOf(position: Position): number {
    return this.sent === this.text ? position.line + 1 : countNewlines(this.text, 0, this.offsetOf(position)) + 1;
  }

  lineText({ line }: Position): string {
    return this.text.slice(this.#lineStarts[line], this.#lineStarts[line + 1]).trim();
  }

  spotsOf(word: string): Spot[] {
    return wordOffsets(this.text, word).map((offset) => this.spotAt(offset));
  }

  get #lineStarts(): number[] {
    this.#starts ??= lineStarts(this.sent);
    return this.#starts;
  }
}
