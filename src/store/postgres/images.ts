/** A small image is a row. A large one is the pieces of the upload that ended first. */

import { IMAGE_CHUNK, type ImageStore } from "../changes.ts";
import { Damaged } from "../store.ts";
import type { Query } from "./database.ts";

const WHOLE = `SELECT bytes, upload FROM images WHERE hash = $1 AND (bytes IS NOT NULL OR upload IS NOT NULL)
  UNION ALL SELECT bytes, NULL FROM contents WHERE hash = $1 LIMIT 1`;

export function postgresImages(query: Query, location: string): ImageStore {
  return {
    has: async (hash) => (await query(`SELECT 1 FROM (${WHOLE}) whole`, hash)).length > 0,

    async read(hash, offset) {
      const sql = `SELECT substr(bytes, $2, ${IMAGE_CHUNK}) AS bytes, upload FROM (${WHOLE}) whole`;
      const [row] = await query<{ bytes: Buffer | null; upload: string }>(sql, hash, Math.min(offset + 1, 2 ** 30));
      if (!row) throw new Damaged(location, "a stored file is missing");
      if (row.bytes) return row.bytes;
      const pieces = await query<{ at: number; bytes: Buffer }>(
        "SELECT at, bytes FROM pieces WHERE hash = $1 AND upload = $2 AND at > $3 AND at < $4 ORDER BY at",
        ...[hash, row.upload, offset - IMAGE_CHUNK, offset + IMAGE_CHUNK],
      );
      const start = offset - (pieces[0]?.at ?? 0);
      return Buffer.concat(pieces.map(({ bytes }) => bytes)).subarray(start, start + IMAGE_CHUNK);
    },

    async write(hash, upload, offset, bytes) {
      for (let at = 0; at < bytes.length; at += IMAGE_CHUNK)
        await query(
          "INSERT INTO pieces VALUES ($1, $2, $3, $4)",
          hash,
          upload,
          offset + at,
          bytes.subarray(at, at + IMAGE_CHUNK),
        );
    },

    async endWrite(hash, upload, size) {
      const sql = "UPDATE images SET upload = $2 WHERE hash = $1 AND upload IS NULL RETURNING hash";
      if (size === undefined || (await query(sql, hash, upload)).length === 0)
        await query(
          "DELETE FROM pieces WHERE hash = $1 AND upload = $2 AND NOT EXISTS (SELECT 1 FROM images WHERE hash = $1 AND upload = $2)",
          hash,
          upload,
        );
    },
  };
}
