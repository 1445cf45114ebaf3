/** A model's API fails the whole conversation over one bad image. So each is decoded in full, and made to fit. */

import { createRequire } from "node:module";
import type { Sharp } from "sharp";
import { formatSize } from "../base/format.ts";
import { LIMITS } from "../base/limits.ts";
import { type Extracted, type Picture, Unreadable } from "./messages.ts";

const TAKEN = ["png", "jpeg", "gif", "webp"];
const SMALLEST_SIDE = 200;

export const sharp = (...args: Parameters<typeof import("sharp").default>): Sharp =>
  createRequire(__filename)("sharp")(...args);

/** As PNG, which keeps text crisp, if that fits and it is no photo. */
export async function fitted(
  image: Sharp,
  bytes: number,
  isPhoto = false,
): Promise<(Picture & { size: string }) | undefined> {
  for (let side: number = LIMITS.imageSide; side >= SMALLEST_SIDE; side = Math.round(0.7 * side))
    for (const format of isPhoto ? ["jpeg"] : ["png", "jpeg"]) {
      const scaled = image.clone().resize(side, side, { fit: "inside", withoutEnlargement: true });
      const { data, info } = await (format === "png"
        ? scaled.png()
        : scaled.flatten({ background: "white" }).jpeg()
      ).toBuffer({ resolveWithObject: true });
      if (data.length <= bytes)
        return { mimeType: `image/${format}`, data: data.toString("base64"), size: `${info.width}×${info.height}` };
    }
  return undefined;
}

export async function readImage(bytes: Buffer, room: number): Promise<Extracted> {
  const image = sharp(bytes, { autoOrient: true, failOn: "error" });
  const {
    format = "",
    autoOrient: { width, height },
    orientation = 1,
    pages = 1,
    space,
  } = await image.metadata();
  const size = `${width}×${height}`;
  const summary = `image/${format}, ${size}${pages > 1 ? `, the first of ${pages} frames` : ""}`;
  const isTaken = TAKEN.includes(format) && orientation === 1 && pages === 1 && space !== "cmyk";
  if (isTaken && Math.max(width, height) <= LIMITS.imageSide && bytes.length <= room) {
    await image.raw().toBuffer();
    return { text: "", summary, pictures: [{ mimeType: `image/${format}`, data: bytes.toString("base64") }] };
  }
  const picture = await fitted(image, room, format === "jpeg");
  if (!picture)
    throw new Unreadable(`cannot be made to fit in ${formatSize(room)}`, "The user can raise --max-media-size.");
  const { size: shown, ...rest } = picture;
  return { text: "", summary: summary + (shown === size ? "" : `, scaled to ${shown}`), pictures: [rest] };
}
