/** For each language: a source file, and its symbols as `lines kind visibility name`. Each has a documented `area`. */
export const SAMPLES = {
  "a.ts": [
    `export const LIMIT = 3;
export interface Shape { size(): number }
@sealed
export class Box<T> {
  #cache = 1;
  /** Computes it. More. */
  @logged
  protected area(
    scale: number,
  ): number {
    const local = 2;
    return local;
  }
}
const helper = async () => {};
export type Id = string;
`,
    [
      "1-1 constant public LIMIT",
      "2-2 interface public Shape",
      "2-2 method public Shape.size",
      "4-14 class public Box",
      "5-5 property private Box.#cache",
      "8-13 method protected Box.area",
      "15-15 function private helper",
      "16-16 type public Id",
    ],
  ],
  "a.tsx": ["// Computes it.\nexport function area() {\n  return <div>{1}</div>;\n}\n", ["2-4 function public area"]],
  "a.js": [
    "// Computes it.\nexports.area = function (a) {\n  var local;\n};\nclass A { static b = () => 1; }\nA.prototype.c = () => {};\nrun(() => { const hidden = 1; });\nexport default function () {}\n",
    [
      "2-4 function public area",
      "5-5 class private A",
      "5-5 method public A.b",
      "6-6 function public A.c",
      "8-8 function public default",
    ],
  ],
  "a.py": [
    'LIMIT = 3\nclass Box:\n    @property\n    def area(self) -> int:\n        """Computes it."""\n        local = 1\n        return local\n\n    async def _load(self): pass\n',
    ["1-1 constant public LIMIT", "2-9 class public Box", "4-7 method public Box.area", "9-9 method private Box._load"],
  ],
  "a.c": [
    "#define LIMIT 3\nstruct box { int w; };\ntypedef int (*hook)(void);\nstatic int *area(int a);\n/* Computes it. */\nstatic int *area(int a)\n{\n\tint local = 0;\n}\nconst char *names[] = { 0 };\n",
    [
      "1-1 constant public LIMIT",
      "2-2 struct public box",
      "2-2 property public box.w",
      "3-3 type public hook",
      "4-4 function private area",
      "6-9 function private area",
      "10-10 variable public names",
    ],
  ],
  "a.cpp": [
    "namespace geo {\nclass Box {\n  void hide();\npublic:\n  ~Box();\n  bool operator<(int) const;\n};\n/// Computes it.\ntemplate <class T>\nT& Box::area(T a) {\n  return a;\n}\n}\n",
    [
      "1-13 module public geo",
      "2-7 class public geo.Box",
      "3-3 method private geo.Box.hide",
      "5-5 method public geo.Box.~Box",
      "6-6 method public geo.Box.operator<",
      "9-12 function public geo.Box.area",
    ],
  ],
  "a.rs": [
    "pub struct Box<T>(T);\nimpl<T> Box<T> {\n    /// Computes it.\n    #[inline]\n    pub(crate) fn area(&self) -> u32 {\n        1\n    }\n}\nconst LIMIT: u32 = 3;\npub trait Shape { fn size(); }\n",
    [
      "1-1 struct public Box",
      "2-8 impl public Box",
      "5-7 method internal Box.area",
      "9-9 constant private LIMIT",
      "10-10 interface public Shape",
      "10-10 method public Shape.size",
    ],
  ],
  "a.go": [
    "package geo\nconst (\n\tA = 1\n\tb = 2\n)\ntype Box[T any] struct {\n\tw int\n}\n// Computes it.\nfunc (b *Box[T]) area() int {\n\tvar local int\n\treturn local\n}\n",
    [
      "3-3 constant public A",
      "4-4 constant internal b",
      "6-8 struct public Box",
      "7-7 property internal Box.w",
      "10-13 method internal Box.area",
    ],
  ],
  "a.rb": [
    "module Geo\n  LIMIT = 3\n  class Box\n    # Computes it.\n    def area(scale)\n      1\n    end\n    private\n    def hide; end\n  end\nend\n",
    [
      "1-11 module public Geo",
      "2-2 constant public Geo.LIMIT",
      "3-10 class public Geo.Box",
      "5-7 method public Geo.Box.area",
      "9-9 method private Geo.Box.hide",
    ],
  ],
  "a.lua": [
    "local M = {}\n--- Computes it.\nfunction M:area(a)\n  local x = 1\nend\nlocal function hide() end\nM.other = function() end\nreturn M\n",
    [
      "1-1 variable private M",
      "3-5 function public M.area",
      "6-6 function private hide",
      "7-7 function public M.other",
    ],
  ],
  "a.zig": [
    "const limit = 3;\npub const Box = struct {\n    w: u32,\n    /// Computes it.\n    pub fn area(self: Box) u32 {\n        const local = self.w;\n        return local;\n    }\n};\n",
    ["1-1 constant private limit", "2-9 struct public Box", "3-3 property public Box.w", "5-8 method public Box.area"],
  ],
  "a.php": [
    "<?php\nnamespace App\\Geo;\nclass Box {\n    const LIMIT = 3;\n    /** Computes it. */\n    #[Pure]\n    private function area(int $a): int {\n        return 1;\n    }\n}\n",
    [
      "2-2 module public App.Geo",
      "3-10 class public Box",
      "4-4 constant public Box.LIMIT",
      "7-9 method private Box.area",
    ],
  ],
  "a.cs": [
    "namespace Geo {\n  class Box {\n    const int Limit = 3;\n    public int Width { get; set; }\n    /// <summary>Computes it.</summary>\n    [Pure]\n    public int area(int a) {\n      return 1;\n    }\n  }\n}\n",
    [
      "1-11 module public Geo",
      "2-10 class internal Geo.Box",
      "3-3 constant private Geo.Box.Limit",
      "4-4 property public Geo.Box.Width",
      "7-9 method public Geo.Box.area",
    ],
  ],
  "A.java": [
    "public class Box {\n  static final int LIMIT = 3;\n  /**\n   * Computes it.\n   */\n  @Override\n  public int area() {\n    return 1;\n  }\n  enum Side { LEFT }\n}\n",
    [
      "1-11 class public Box",
      "2-2 constant internal Box.LIMIT",
      "7-9 method public Box.area",
      "10-10 enum internal Box.Side",
      "10-10 constant internal Box.Side.LEFT",
    ],
  ],
  "a.kt": [
    "package a\nclass Box\nprivate constructor(val side: Int) {\n  /** Computes it. */\n  @Pure\n  fun area(): Int {\n    val local = 1\n    return local\n  }\n}\nenum class Side {\n  LEFT\n}\n",
    [
      "2-10 class public Box",
      "3-3 property public Box.side",
      "6-9 method public Box.area",
      "11-13 enum public Side",
      "12-12 constant public Side.LEFT",
    ],
  ],
  "a.swift": [
    "public struct Box {\n  @Option() var side: Int\n}\nextension Box {\n  /// Computes it.\n  private func area() -> Int {\n    let local = 1\n    return local\n  }\n}\nenum Side { case left }\n",
    [
      "1-3 struct public Box",
      "2-2 property internal Box.side",
      "4-10 impl internal Box",
      "6-9 method private Box.area",
      "11-11 enum internal Side",
      "11-11 constant internal Side.left",
    ],
  ],
  "a.dart": [
    "library;\nconst limit = 3;\nclass Box {\n  final int _side;\n  /// Computes it.\n  @override\n  int area() {\n    return _side;\n  }\n}\n",
    [
      "2-2 constant public limit",
      "3-10 class public Box",
      "4-4 property private Box._side",
      "7-9 method public Box.area",
    ],
  ],
  "a.sh": [
    "readonly LIMIT=3\n# Computes it.\narea() {\n  local side=1\n}\n",
    ["1-1 constant public LIMIT", "3-5 function public area"],
  ],
  "my-box.vue": [
    '<template><p>{{ 1 < 2 }}</p></template>\n<script setup lang="ts">\n// Computes it.\nfunction area(): number {\n  return 1;\n}\n</script>\n',
    ["1-7 function public MyBox", "4-6 function private area"],
  ],
};
