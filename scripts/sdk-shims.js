// What the MCP SDK asks of its platform. Its own JSON Schema validator is a third of its size, and Haft validates with zod.
export const process = globalThis.process;

export class DefaultJsonSchemaValidator {
  getValidator() {
    throw new Error("Haft is built without a JSON Schema validator.");
  }
}
