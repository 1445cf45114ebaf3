import fs from "node:fs";
import { join } from "node:path";
import { PDFiumLibrary } from "@hyzyla/pdfium";
import { fitted, sharp } from "../images.ts";
import type { Picture } from "../messages.ts";

/** Enough for small print, and below the size that models scale down. */
const LONG_SIDE = 1500;

/** Draws pages by their numbers. A picture is undefined if it does not fit its room. */
export async function pageDrawer(
  bytes: Buffer,
): Promise<(page: number, room: number) => Promise<Picture | "blank" | undefined>> {
  const wasmBinary = new Uint8Array(fs.readFileSync(join(__dirname, "pdf", "pdfium.wasm"))).buffer;
  const document = await (await PDFiumLibrary.init({ wasmBinary })).loadDocument(bytes);
  return async (number, room) => {
    const page = document.getPage(number - 1);
    const { originalWidth, originalHeight } = page.getOriginalSize();
    const scale = LONG_SIDE / Math.max(originalWidth, originalHeight);
    const { data, width, height } = await page.render({ scale, render: "bitmap", renderFormFields: true });
    if (data.every((byte) => byte === 255)) return "blank";
    const picture = await fitted(sharp(data, { raw: { width, height, channels: 4 } }).removeAlpha(), room);
    return picture && { mimeType: picture.mimeType, data: picture.data };
  };
}
