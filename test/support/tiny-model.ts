/** A GGUF file of the Llama kind: one layer with made-up weights, and a token for each byte. */
export function tinyModel() {
  const [WIDTH, HIDDEN] = [32, 64];
  const u32 = (value) => Buffer.from(Uint32Array.of(value).buffer);
  const u64 = (value) => Buffer.from(BigUint64Array.of(BigInt(value)).buffer);
  const f32 = (value) => Buffer.from(Float32Array.of(value).buffer);
  const text = (value) => Buffer.concat([u64(Buffer.byteLength(value)), Buffer.from(value)]);
  const types = new Map([
    [u32, 4],
    [f32, 6],
    [text, 8],
  ]);
  const one = (kind, value) => [u32(types.get(kind)), kind(value)];
  const many = (kind, values, type = types.get(kind)) => [u32(9), u32(type), u64(values.length), ...values.map(kind)];
  const bytes = Array.from({ length: 256 }, (_, byte) => `<0x${byte.toString(16).toUpperCase().padStart(2, "0")}>`);
  const tokens = ["<unk>", "<s>", "</s>", ...bytes];
  const facts = Object.entries({
    "general.architecture": one(text, "llama"),
    "llama.context_length": one(u32, 8192),
    "llama.embedding_length": one(u32, WIDTH),
    "llama.feed_forward_length": one(u32, HIDDEN),
    "llama.block_count": one(u32, 1),
    "llama.attention.head_count": one(u32, 1),
    "llama.attention.layer_norm_rms_epsilon": one(f32, 1e-5),
    "tokenizer.ggml.model": one(text, "llama"),
    "tokenizer.ggml.add_space_prefix": [u32(7), Buffer.of(0)],
    "tokenizer.ggml.tokens": many(text, tokens),
    "tokenizer.ggml.token_type": many(u32, [2, 3, 3, ...bytes.map(() => 6)], 5),
  });
  const shapes = Object.entries({
    ...{ token_embd: [WIDTH, tokens.length], output: [WIDTH, tokens.length], output_norm: [WIDTH] },
    ...Object.fromEntries(["q", "k", "v", "output"].map((name) => [`blk.0.attn_${name}`, [WIDTH, WIDTH]])),
    ...{ "blk.0.attn_norm": [WIDTH], "blk.0.ffn_norm": [WIDTH] },
    ...{ "blk.0.ffn_gate": [WIDTH, HIDDEN], "blk.0.ffn_up": [WIDTH, HIDDEN], "blk.0.ffn_down": [HIDDEN, WIDTH] },
  });
  let count = 0;
  const tensors = shapes.flatMap(([name, shape]) => {
    const offset = 4 * count;
    count += shape.reduce((a, b) => a * b);
    return [text(`${name}.weight`), u32(shape.length), ...shape.map(u64), u32(0), u64(offset)];
  });
  const head = Buffer.concat([
    Buffer.from("GGUF"),
    u32(3),
    u64(shapes.length),
    u64(facts.length),
    ...facts.flatMap(([key, value]) => [text(key), ...value]),
    ...tensors,
  ]);
  // Only letters have a say in the output, so that it is text.
  const isMuted = (at) =>
    Math.floor(at / WIDTH / tokens.length) === 1 &&
    !/[a-z]/.test(String.fromCharCode((Math.floor(at / WIDTH) % tokens.length) - 3));
  const weights = Float32Array.from({ length: count }, (_, at) => (isMuted(at) ? 0 : Math.sin(at * at) / 4));
  return Buffer.concat([head, Buffer.alloc(-head.length & 31), Buffer.from(weights.buffer)]);
}
