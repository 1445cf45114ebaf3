import fs from "node:fs";
import { join } from "node:path";
import { type Connect, Database, loadSqlite, prepareFile } from "./database.ts";
import { ImageFiles } from "./image-files.ts";
import { JOURNAL_MIGRATIONS } from "./journal-format.ts";
import { Locks } from "./locks.ts";
import { Owners } from "./owners.ts";
import { Questions } from "./questions.ts";

const JOURNAL_FILE = "journal.db";

/** The state folder, opened. */
export class Store {
  readonly database: Database;
  readonly owners: Owners;
  readonly locks: Locks;
  readonly questions: Questions;
  readonly imageFiles: ImageFiles;

  private constructor(connect: Connect, folder: string) {
    this.database = new Database(connect, join(folder, JOURNAL_FILE), JOURNAL_MIGRATIONS);
    this.owners = new Owners(connect, join(folder, "owners"));
    this.locks = new Locks(this.database, this.owners);
    this.questions = new Questions(this.database);
    this.imageFiles = new ImageFiles(join(folder, "images"));
  }

  static existsIn(folder: string): boolean {
    return fs.existsSync(join(folder, JOURNAL_FILE));
  }

  static async open(folder: string): Promise<Store> {
    const connect = await loadSqlite();
    prepareFile(join(folder, JOURNAL_FILE));
    return new Store(connect, folder);
  }

  close(): void {
    this.database.checkpoint();
    this.database.close();
    this.owners.close();
  }
}
