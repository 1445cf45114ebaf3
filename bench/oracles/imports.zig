//! Finds each @import with the compiler's tokenizer. The project is the standard library, so "std" is its root.
const std = @import("std");

pub fn main() !void {
    var arena = std.heap.ArenaAllocator.init(std.heap.page_allocator);
    const memory = arena.allocator();
    const out = std.io.getStdOut().writer();
    var paths = std.mem.tokenizeScalar(u8, try std.io.getStdIn().readToEndAlloc(memory, 1 << 24), '\n');
    while (paths.next()) |path| {
        try out.print("{s}\n", .{path});
        const source = try std.fs.cwd().readFileAllocOptions(memory, path, 1 << 28, null, 1, 0);
        var tokens = std.zig.Tokenizer.init(source);
        while (true) {
            const token = tokens.next();
            if (token.tag == .eof) break;
            if (!std.mem.eql(u8, source[token.loc.start..token.loc.end], "@import")) continue;
            _ = tokens.next();
            const literal = tokens.next();
            if (literal.tag != .string_literal) continue;
            const name = source[literal.loc.start + 1 .. literal.loc.end - 1];
            // Only the compiler's installation says so, not the project.
            if (std.mem.eql(u8, name, "std")) try out.print("{s}\tstd.zig\tunsure\n", .{path});
            if (!std.mem.endsWith(u8, name, ".zig")) continue;
            try out.print("{s}\t{s}\n", .{ path, try std.fs.path.resolve(memory, &.{ path, "..", name }) });
        }
    }
}
