/** What Word and PowerPoint put on a page besides text. */

import type { LeftOut } from "../marks.ts";
import type { Element, Package } from "./package.ts";

const wordsIn = (element: Element | undefined): string[] =>
  element
    ?.below("p")
    .map((each) =>
      each
        .below("t")
        .map(({ text }) => text)
        .join(""),
    )
    .filter(Boolean) ?? [];

/** The mark for a chart, a diagram, an object or a picture, with what words it has. Empty for a mere shape. */
export function graphicText(graphic: Element, parts: Package, part: string, leftOut: LeftOut): string {
  const [[chart], [diagram], [object]] = [
    graphic.below("chart"),
    graphic.below("relIds"),
    [...graphic.below("OLEObject"), ...graphic.below("oleObj")],
  ];
  if (chart) return leftOut.add("chart", wordsIn(parts.xml(parts.target(part, chart.relationId))).join(", "));
  if (diagram) return leftOut.add("diagram", wordsIn(parts.xml(parts.target(part, diagram.attributes.dm))).join("; "));
  if (object) return leftOut.add("embedded object", object.attributes.ProgID ?? object.attributes.progId);
  const [properties] = [...graphic.below("docPr"), ...graphic.below("cNvPr")];
  const isPicture = graphic.below("blip").length + graphic.below("imagedata").length > 0;
  return isPicture ? leftOut.add("image", properties?.attributes.descr) : "";
}

/** Of several forms of the same content, the one that today's programs show. */
export function shownOf(alternatives: Element): Element | undefined {
  return alternatives.child("Choice") ?? alternatives.child("Fallback");
}
