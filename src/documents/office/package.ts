/** The zipped XML of Office and OpenDocument files. Names lose their prefixes, which differ between programs. */

import { posix } from "node:path";
import { parseXml, type XmlElement, XmlText } from "@rgrove/parse-xml";
import { unzipSync } from "fflate";

export class Element {
  readonly name: string;
  /** By their names with and without a prefix. */
  readonly attributes: Record<string, string | undefined>;
  readonly nodes: (Element | string)[];
  readonly children: Element[];

  constructor({ name, attributes, children }: XmlElement) {
    const plain = (full: string): string => full.slice(full.indexOf(":") + 1);
    this.name = plain(name);
    this.attributes = {
      ...Object.fromEntries(Object.entries(attributes).map(([key, value]) => [plain(key), value])),
      ...attributes,
    };
    this.nodes = children.flatMap((child): Element["nodes"] =>
      child instanceof XmlText ? [child.text] : child.type === "element" ? [new Element(child as XmlElement)] : [],
    );
    this.children = this.nodes.filter((node) => typeof node !== "string");
  }

  get text(): string {
    return this.nodes.map((node) => (typeof node === "string" ? node : node.text)).join("");
  }

  /** The id of the part or link that it refers to. */
  get relationId(): string | undefined {
    return Object.entries(this.attributes).find(([key]) => /:id$/.test(key))?.[1];
  }

  /** By a path of names. */
  child(...names: string[]): Element | undefined {
    return names.reduce(
      (parent: Element | undefined, name) => parent?.children.find((child) => child.name === name),
      this,
    );
  }

  value(...names: string[]): string | undefined {
    return this.child(...names)?.attributes.val;
  }

  all(name: string): Element[] {
    return this.children.filter((child) => child.name === name);
  }

  /** At any depth, but not inside each other. */
  below(name: string): Element[] {
    return this.children.flatMap((child) => (child.name === name ? child : child.below(name)));
  }
}

export class Package {
  readonly names: string[] = [];
  readonly #files: Map<string, Uint8Array>;
  readonly #relations = new Map<string, Map<string | undefined, { type: string; target: string }>>();

  constructor(bytes: Uint8Array) {
    const files = unzipSync(bytes, {
      filter: ({ name }) =>
        this.names.push(name) > 0 &&
        /(\.xml|\.rels|^mimetype)$/i.test(name) &&
        !/^xl.(worksheets.sheet|shared)/i.test(name),
    });
    this.#files = new Map(
      Object.entries(files).map(([name, content]) => [name.replaceAll("\\", "/").toLowerCase(), content]),
    );
  }

  has(path: string): boolean {
    return this.#files.has(path.toLowerCase());
  }

  text(path: string): string | undefined {
    const bytes = this.#files.get(path.toLowerCase());
    return bytes && new TextDecoder(bytes[0] === 0xff ? "utf-16le" : "utf-8").decode(bytes);
  }

  xml(path: string | undefined): Element | undefined {
    const text = this.text(path ?? "");
    return text ? new Element(parseXml(text, { ignoreUndefinedEntities: true }).root as XmlElement) : undefined;
  }

  /** The path or address that a part means by an id. */
  target(part: string, id: string | undefined): string | undefined {
    return id === undefined ? undefined : this.#relationsOf(part).get(id)?.target;
  }

  related(part: string, type: string): string[] {
    return [...this.#relationsOf(part).values()]
      .filter((each) => each.type.endsWith(`/${type}`))
      .map(({ target }) => target);
  }

  #relationsOf(part: string): Map<string | undefined, { type: string; target: string }> {
    const [folder, known] = [posix.dirname(part), this.#relations.get(part)];
    if (known) return known;
    const rows = this.xml(posix.join(folder, "_rels", `${posix.basename(part)}.rels`))?.children ?? [];
    const relations = new Map(
      rows.map(({ attributes: { Id, Type = "", Target = "", TargetMode } }) => [
        Id,
        { type: Type, target: TargetMode === "External" ? Target : posix.resolve("/", folder, Target).slice(1) },
      ]),
    );
    this.#relations.set(part, relations);
    return relations;
  }
}
