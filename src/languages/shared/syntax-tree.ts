/** A parse tree's named nodes as plain objects. Every question to a wasm node is a call across that border; a copy asks once. */

export class Source {
  readonly text: string;
  readonly fileName: string;
  readonly #lineStarts = [0];

  constructor(text: string, fileName: string) {
    this.fileName = fileName;
    this.text = text;
    for (let at = text.indexOf("\n"); at >= 0; at = text.indexOf("\n", at + 1)) this.#lineStarts.push(at + 1);
  }

  get lineCount(): number {
    return this.text === "" ? 0 : this.lineAt(this.text.length - 1);
  }

  lineAt(offset: number): number {
    let [low, high] = [1, this.#lineStarts.length];
    while (low < high) {
      const middle = (low + high + 1) >> 1;
      if ((this.#lineStarts[middle - 1] as number) <= offset) low = middle;
      else high = middle - 1;
    }
    return low;
  }

  /** Whether only white space stands before `offset` on its line. */
  opensLine(offset: number): boolean {
    let at = offset;
    while (this.text[at - 1] === " " || this.text[at - 1] === "\t") at--;
    return at === 0 || this.text[at - 1] === "\n";
  }
}

const NO_CHILDREN: SyntaxNode[] = [];

export class SyntaxNode {
  readonly type: string;
  /** Its role in its parent. */
  readonly field: string | undefined;
  readonly start: number;
  readonly end: number;
  readonly parent: SyntaxNode | undefined;
  readonly source: Source;
  readonly #index: number;
  children = NO_CHILDREN;
  hasError = false;
  /** Whether it declares or names a symbol. This spares the reader a search for each node. */
  hasSymbol = false;

  constructor(type: string, field: string | undefined, start: number, end: number, above: SyntaxNode | Source) {
    this.type = type;
    this.field = field;
    this.start = start;
    this.end = end;
    this.parent = above instanceof Source ? undefined : above;
    this.source = above instanceof Source ? above : above.source;
    if (this.parent?.children === NO_CHILDREN) this.parent.children = [];
    this.#index = (this.parent?.children.push(this) ?? 1) - 1;
  }

  get text(): string {
    return this.source.text.slice(this.start, this.end);
  }

  get line(): number {
    return this.source.lineAt(this.start);
  }

  /** Some nodes take in the newline that ends them. */
  get lastLine(): number {
    return this.source.lineAt(Math.max(this.start, this.end - 1));
  }

  get isComment(): boolean {
    return this.type.endsWith("comment");
  }

  /** Its children, less comments. */
  get parts(): SyntaxNode[] {
    return this.children.filter(({ isComment }) => !isComment);
  }

  get first(): SyntaxNode | undefined {
    return this.children.find(({ isComment }) => !isComment);
  }

  get last(): SyntaxNode | undefined {
    return this.children.findLast(({ isComment }) => !isComment);
  }

  get previous(): SyntaxNode | undefined {
    return this.parent?.children[this.#index - 1];
  }

  get next(): SyntaxNode | undefined {
    return this.parent?.children[this.#index + 1];
  }

  child(field: string): SyntaxNode | undefined {
    for (const child of this.children) if (child.field === field) return child;
    return undefined;
  }

  all(field: string): SyntaxNode[] {
    return this.children.filter((child) => child.field === field);
  }

  ofType(type: string): SyntaxNode | undefined {
    return this.children.find((child) => child.type === type);
  }

  /** The innermost node around an offset. */
  leafAt(offset: number): SyntaxNode {
    return this.children.findLast(({ start, end }) => start <= offset && offset < end)?.leafAt(offset) ?? this;
  }

  /** It and all below it, in the order of the text. */
  descendants(found: SyntaxNode[] = []): SyntaxNode[] {
    found.push(this);
    for (const child of this.children) child.descendants(found);
    return found;
  }

  /** Its text before `inner`: where keywords, which are not nodes, can be seen. */
  textBefore(inner: SyntaxNode | undefined): string {
    return this.source.text.slice(this.start, inner?.start ?? this.end);
  }
}
