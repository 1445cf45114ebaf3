/**
 * A small project for each language, with the rules by which its imports resolve. In `edges`, `>` is an import and `~` a
 * use with none. A line marked `CALLS x` calls the symbol `x` of `symbols`; one marked `MAYBE x` is a guess.
 */
export const PROJECTS = {
  TypeScript: {
    files: {
      "package.json": '{"workspaces":["packages/*"]}',
      "tsconfig.base.json": '{ // shared\n"compilerOptions":{"paths":{"@app/*":["./missing/*","./app/src/*"]},}}',
      "app/tsconfig.json": '{"extends":["../tsconfig.base.json"]}',
      "app/src/main.tsx": `import { measure, Box as Crate, type Shape } from "@scope/shapes";
import * as shapes from "@scope/shapes/box";
import make from "@app/make.js";
import React from "react";
import "./gone";
import type { T } from "./types";
export function main(shape: Shape, anything) {
  measure(1); // CALLS size
  shapes.size(2); // CALLS size
  new Crate().area(); // CALLS area
  make().area(); // CALLS area CALLS make
  shape.area(); // MAYBE area
  anything.area(); // MAYBE area
  new Map().area();
  return import("./lazy");
}
function shadow(measure: () => void) {
  measure();
  return <Crate />;
}`,
      "app/src/make.ts": `import { Box } from "@scope/shapes";
class Sub extends Box {
  grow() {
    this.area(); // CALLS area
  }
}
export default function make(): Sub { return new Sub(); }`,
      "app/src/types.d.ts": '/// <reference path="lazy/index.ts" />\nexport type T = 1;',
      "app/src/lazy/index.ts": "function size() {}\nsize();\nexport {};",
      "packages/shapes/package.json":
        '{"name":"@scope/shapes","exports":{".":{"types":"./out/index.d.ts"},"./*":"./out/*.js"}}',
      "packages/shapes/tsconfig.json": '{"compilerOptions":{"outDir":"out","rootDir":"source"}}',
      "packages/shapes/source/index.ts": 'export * from "./box.js";\nexport { size as measure } from "./box.js";',
      "packages/shapes/source/box.ts":
        "export interface Shape { area(): number }\nexport class Box {\n  area() { return size(0); } // CALLS size\n}\nexport const size = (n: number) => n;",
    },
    edges: `app/src/main.tsx > packages/shapes/source/index.ts packages/shapes/source/box.ts app/src/make.ts app/src/types.d.ts app/src/lazy/index.ts
      app/src/make.ts > packages/shapes/source/index.ts
      app/src/types.d.ts > app/src/lazy/index.ts
      packages/shapes/source/index.ts > packages/shapes/source/box.ts`,
    packages: ["react"],
    unresolved: ["./gone"],
    symbols: { size: ["size", "packages"], area: ["Box.area"], make: ["make"] },
  },

  JavaScript: {
    files: {
      "package.json": '{"name":"own","imports":{"#util":"./lib/util.js"},"exports":"./lib/run.cjs"}',
      "lib/util.js": "function clamp() {}\nmodule.exports = { clamp, limit: clamp };",
      "lib/run.cjs":
        'const { clamp } = require("#util");\nmodule.exports = function run() {\n  clamp(); // CALLS clamp\n};',
      "cli.mjs": `import go from "own";
import fs from "node:fs";
const util = require("./lib/util");
go(); // CALLS run
util.limit(); // CALLS clamp
require("./lib/util.js").clamp(); // CALLS clamp
fs.clamp();`,
    },
    edges: "lib/run.cjs > lib/util.js\ncli.mjs > lib/run.cjs lib/util.js",
    packages: ["node:fs"],
    symbols: { clamp: ["clamp"], run: ["run"] },
  },

  Python: {
    files: {
      "pyproject.toml": '[tool.setuptools.packages.find]\nwhere = ["src"]\n',
      "src/shop/__init__.py": "from .cart import Cart as Basket, total\n",
      "src/shop/cart.py":
        "import json\ndef total(): pass\nclass Cart:\n    def __init__(self): pass\n    def add(self):\n        total() # CALLS total\n",
      "src/shop/api/views.py": `from .. import cart
from ..gone import x
def view(given: cart.Cart, other):
    cart.total() # CALLS total
    given.add() # CALLS add
    other.add() # MAYBE add
    set().add(1)
`,
      "tests/test_cart.py": `import shop.cart
from shop import Basket, total as summed
def test():
    summed() # CALLS total
    shop.cart.total() # CALLS total
    basket = Basket() # CALLS init
    basket.add() # CALLS add
`,
    },
    edges: `src/shop/__init__.py > src/shop/cart.py
      src/shop/api/views.py > src/shop/cart.py
      tests/test_cart.py > src/shop/cart.py src/shop/__init__.py`,
    packages: ["json"],
    unresolved: ["..gone"],
    symbols: { total: ["total"], add: ["Cart.add"], init: ["Cart.__init__"] },
  },

  C: {
    files: {
      "compile_flags.txt": "-Iapi\n",
      "api/list.h": "int push(int);\n",
      "old/list.h": "\n",
      "src/all.h": "#include <list.h>\n#include <stdio.h>\n",
      "src/list.c": '#include "list.h"\nint push(int n) { return n; }\n',
      "src/main.c":
        '#include "all.h"\n#ifdef X\n#include "config.h"\n#endif\nint main() {\n  push(1); // CALLS push\n}\n',
      "win/list.c": "#include <list.h>\nint __init push(int n) { return n; }\n",
      "win/main.c": "#include <list.h>\nUV_UNUSED(static int h(void)) {\n  return push(1); // MAYBE push\n}\n",
      "src/own.c": "static int push(int n) { return n; }\nint f() { return push(1); }\n",
      "src/loose.c": "int g() {\n  return push(1); // MAYBE push\n}\n",
    },
    edges:
      "src/all.h > api/list.h\nsrc/list.c > api/list.h\nsrc/main.c > src/all.h\nwin/list.c > api/list.h\nwin/main.c > api/list.h",
    packages: ["stdio.h"],
    unresolved: ["config.h"],
    symbols: { push: ["push", "src/list.c"] },
  },

  "C++": {
    files: {
      "include/geo/box.hpp":
        "#include <memory>\nnamespace geo {\nclass GEO_API Box {\n  Q_OBJECT\n public:\n  Box(int);\n  int area() const LOCKS_EXCLUDED(mu_);\n  int twice();\n};\nint unit();\n}\n",
      "src/box.cpp": `#include <geo/box.hpp>
using namespace geo;
int Box::area() {
  return unit(); // CALLS unit
}
int Box::twice() {
  return 2 * area(); // CALLS area
}
namespace geo { int unit() { return 1; } }`,
      "src/m.cppm": "export module m;\n",
      "src/main.cpp": `#include "geo/box.hpp"
import m;
struct Other { int area(); };
int main() {
  std::unique_ptr<geo::Box> box;
  box->area(); // CALLS area
  geo::Box made(1); // CALLS made
  Other other;
  other.area();
  geo::unit(); // CALLS unit
}
struct Fixture : geo::Box {};
TEST_F(Fixture, Works) {
  area(); // CALLS area
}`,
    },
    edges: "src/box.cpp > include/geo/box.hpp\nsrc/main.cpp > include/geo/box.hpp src/m.cppm",
    packages: ["memory"],
    symbols: { area: ["Box::area", "src/box.cpp"], unit: ["unit", "src/box.cpp"], made: ["Box::Box"] },
  },

  Rust: {
    files: {
      "Cargo.toml": '[workspace]\nmembers = ["my-core", "app"]\n',
      "my-core/Cargo.toml": '[package]\nname = "my-core"\n',
      "my-core/src/lib.rs":
        'pub mod shapes;\n#[path = "odd/name.rs"]\nmod extra;\nmod gone;\npub use shapes::square::{unit, Square};\n',
      "my-core/src/shapes.rs": "pub mod square;\n",
      "my-core/src/shapes/square.rs":
        "pub struct Square;\ncfg_std! {\n    /// One.\n    pub fn unit() {}\n}\nimpl Square {\n    pub fn new() -> Self { Square }\n}\n",
      "my-core/src/odd/name.rs":
        "use crate::Square;\nimpl Square {\n    pub fn area(&self) {\n        super::shapes::square::unit(); // CALLS unit\n    }\n}\n",
      "app/Cargo.toml": '[package]\nname = "app"\n[dependencies]\nmy-core = { path = "../my-core" }\nserde = "1"\n',
      "app/src/main.rs": `use my_core::{unit as one, Square};
use serde::Serialize;
fn main() {
    one(); // CALLS unit
    println!("{:?}", one()); // CALLS unit
    let square = Square::new();
    square.area(); // CALLS area
}`,
    },
    edges: `my-core/src/lib.rs > my-core/src/shapes.rs my-core/src/odd/name.rs my-core/src/shapes/square.rs
      my-core/src/shapes.rs > my-core/src/shapes/square.rs
      my-core/src/odd/name.rs > my-core/src/lib.rs my-core/src/shapes/square.rs
      app/src/main.rs > my-core/src/lib.rs`,
    packages: ["serde"],
    unresolved: ["gone"],
    symbols: { unit: ["unit"], area: ["Square::area"] },
  },

  Go: {
    files: {
      "go.mod": "module example.com/m\n",
      "store/store.go": "package store\ntype Store struct{}\nfunc Open() (*Store, error) { return nil, nil }\n",
      "store/get.go": "package store\nfunc (s *Store) Get() {\n\tOpen() // CALLS open\n}\n",
      "store/unused.go": "package store\nfunc Unused() {}\n",
      "main.go": `package main
import (
	"fmt"
	db "example.com/m/store"
	"example.com/m/gone"
)
type Getter interface{ Get() }
func main(g Getter) {
	s, _ := db.Open() // CALLS open
	s.Get() // CALLS get
	g.Get() // MAYBE get
	fmt.Open()
}`,
    },
    edges: "main.go > store/store.go\nstore/get.go ~ store/store.go",
    packages: ["fmt"],
    unresolved: ["example.com/m/gone"],
    symbols: { open: ["Open"], get: ["Store.Get"] },
  },

  Ruby: {
    files: {
      "lib/shop.rb":
        'require "json"\nrequire "shop/cart"\nrequire_relative "gone"\nmodule Shop\n  autoload :Tax, "shop/tax"\nend\n',
      "lib/shop/tax.rb": "module Shop\n  module Tax\n    def self.rate; end\n  end\nend\n",
      "lib/shop/cart.rb":
        "module Shop\n  class Cart\n    def total\n      Tax.rate # CALLS rate\n    end\n    attr_reader :sum, :tax\n    def pay\n      tax # CALLS tax\n      total # CALLS total\n    end\n  end\nend\n",
      "app/models/order.rb":
        "class Order\n  def sum(other)\n    Shop::Cart.new.total # CALLS total\n    other.total # MAYBE total\n  end\nend\n",
    },
    edges: `lib/shop.rb > lib/shop/cart.rb lib/shop/tax.rb
      lib/shop/cart.rb ~ lib/shop/tax.rb
      app/models/order.rb ~ lib/shop/cart.rb`,
    packages: ["json"],
    unresolved: ["gone"],
    symbols: { rate: ["Tax.rate"], total: ["Cart#total"], tax: ["Cart.tax"] },
  },

  Lua: {
    files: {
      "lua/app/util.lua": "local M = {}\nfunction M.trim() end\nreturn M\n",
      "lua/app/net/init.lua": 'local util = require "app.util"\nutil.trim() -- CALLS trim\nreturn {}\n',
      "main.lua":
        'local ok, net = pcall(require, "app.net")\nlocal trim = require("app.util").trim\nlocal lfs = require("lfs")\ntrim() -- CALLS trim\nlfs.trim()\n',
    },
    edges: "lua/app/net/init.lua > lua/app/util.lua\nmain.lua > lua/app/net/init.lua lua/app/util.lua",
    packages: ["lfs"],
    symbols: { trim: ["trim", "lua"] },
  },

  Zig: {
    files: {
      "build.zig":
        'pub fn build(b: *Build) void {\n    _ = b.addModule("geo", .{ .root_source_file = b.path("lib/geo.zig") });\n}\n',
      "lib/geo.zig": 'pub const Box = @import("box.zig").Box;\n',
      "lib/box.zig":
        "pub const Box = struct {\n    pub fn init() Box {\n        return .{};\n    }\n    pub fn area(self: Box) void {}\n};\n",
      "src/main.zig": `const std = @import("std");
const geo = @import("geo");
const gone = @import("gone.zig");
pub fn main() void {
    const box = geo.Box.init(); // CALLS init
    box.area(); // CALLS area
    std.init();
}`,
    },
    edges: "lib/geo.zig > lib/box.zig\nsrc/main.zig > lib/geo.zig",
    packages: ["std"],
    unresolved: ["gone.zig"],
    symbols: { init: ["Box.init"], area: ["area"] },
  },

  PHP: {
    files: {
      "composer.json": '{"autoload":{"psr-4":{"App\\\\":"src/"}}}',
      "src/Model/User.php":
        "<?php\nnamespace App\\Model;\nclass User {\n  use Saves;\n  public static function find(): User {}\n}\n",
      "src/Model/Saves.php": "<?php\nnamespace App\\Model;\ntrait Saves { public function save() {} }\n",
      "src/helpers.php": "<?php\nfunction dump_it() {}\n",
      "public/index.php": `<?php
use App\\Model\\{User as Person, Gone};
use Psr\\Log\\LoggerInterface;
require __DIR__ . '/../src/helpers.php';
$user = Person::find(); // CALLS find
$user->save(); // CALLS save
$other->save(); // MAYBE save
dump_it(); // CALLS dump`,
    },
    edges: "src/Model/User.php ~ src/Model/Saves.php\npublic/index.php > src/Model/User.php src/helpers.php",
    packages: ["Psr\\Log"],
    unresolved: ["App\\Model\\Gone"],
    symbols: { find: ["User::find"], save: ["save"], dump: ["dump_it"] },
  },

  "C#": {
    files: {
      "Core/Core.csproj": "<Project/>",
      "Core/Box.cs": "namespace Shop.Core;\npublic partial class Box { public int Area() => 1; }\n",
      "Core/Box.More.cs":
        "namespace Shop.Core;\npublic partial class Box {\n  int Twice() => 2 * Area(); // CALLS area\n}\n",
      "Core/Shelf.cs": "namespace Shop.Core { public class Shelf { public Box Box { get; set; } } }\n",
      "Core/Unused.cs": "namespace Shop.Core;\nclass Unused {}\n",
      "App/App.csproj": '<Project><ProjectReference Include="..\\Core\\Core.csproj" /></Project>',
      "App/Usings.cs": "global using Shop.Core;\nusing System.Text;\n",
      "App/Program.cs":
        "class Program {\n  void Main() {\n    var shelf = new Shelf();\n    shelf.Box.Area(); // CALLS area\n  }\n}\n",
    },
    edges: "Core/Shelf.cs ~ Core/Box.cs Core/Box.More.cs\nApp/Program.cs > Core/Shelf.cs",
    packages: ["System.Text"],
    symbols: { area: ["Box.Area"] },
  },

  Java: {
    files: {
      "core/src/main/java/a/Box.java":
        "package a;\npublic class Box implements Shape {\n  public int area() { return 1; }\n  public static class Lid { public static void shut() {} }\n}\n",
      "core/src/main/java/a/Shape.java": "package a;\npublic interface Shape { int area(); }\n",
      "core/src/main/java/a/Unused.java": "package a;\nclass Unused {}\n",
      "app/src/main/java/b/Main.java": `package b;
import a.*;
import a.Gone;
import static a.Box.Lid.shut;
import java.util.List;
class Main {
  Box box;
  void run(Shape shape) {
    box.area(); // CALLS area
    shape.area(); // MAYBE area
    shut(); // CALLS shut
  }
}`,
    },
    edges: `core/src/main/java/a/Box.java ~ core/src/main/java/a/Shape.java
      app/src/main/java/b/Main.java > core/src/main/java/a/Box.java core/src/main/java/a/Shape.java`,
    packages: ["java.util"],
    unresolved: ["a.Gone"],
    symbols: { area: ["Box.area"], shut: ["shut"] },
  },

  Kotlin: {
    files: {
      "java/a/Box.java":
        "package a;\npublic class Box {\n  public int area() { return UnitsKt.unit(); } // CALLS unit\n}\n",
      "kotlin/a/Units.kt": "package a\nfun unit() = 1\n",
      "kotlin/b/Main.kt": `package b
import a.Box
import a.unit as one
import kotlin.math.abs
fun main(boxes: List<Box>) {
  val box = Box()
  box.area() // CALLS area
  boxes.map { it.area() } // MAYBE area
  one() // CALLS unit
}
`,
    },
    edges: "java/a/Box.java ~ kotlin/a/Units.kt\nkotlin/b/Main.kt > java/a/Box.java kotlin/a/Units.kt",
    packages: ["kotlin.math.abs"],
    symbols: { area: ["Box.area"], unit: ["unit"] },
  },

  Swift: {
    files: {
      "Sources/Geo/Box.swift": "public struct Box {}\n",
      "Sources/Geo/Area.swift": "extension Box {\n  public func area() -> Int { 1 }\n}\n",
      "Sources/App/main.swift":
        "import Foundation\nimport Geo\nlet box = Box()\nbox.area() // CALLS area\nall.map { $0.area() } // MAYBE area\n",
    },
    edges: "Sources/Geo/Area.swift ~ Sources/Geo/Box.swift\nSources/App/main.swift > Sources/Geo/Box.swift",
    packages: ["Foundation"],
    symbols: { area: ["Box.area"] },
  },

  Dart: {
    files: {
      "pubspec.yaml": "name: geo\n",
      "lib/geo.dart": "export 'src/box.dart';\n",
      "lib/src/box.dart": "class Box {\n  int area() => unit(); // CALLS unit\n}\nint unit() => 1;\n",
      "bin/main.dart":
        "import 'dart:io';\nimport 'package:geo/geo.dart' as geo;\nvoid main() {\n  final box = geo.Box();\n  box.area(); // CALLS area\n  geo.unit(); // CALLS unit\n}\n",
    },
    edges: "lib/geo.dart > lib/src/box.dart\nbin/main.dart > lib/geo.dart",
    packages: ["dart:io"],
    symbols: { area: ["Box.area"], unit: ["unit"] },
  },

  Shell: {
    files: {
      "lib/log.sh": "warn() { echo; }\n",
      "bin/run.sh": 'source "$(dirname "$0")/../lib/log.sh"\nx=$(warn) # CALLS warn\necho warn\n',
    },
    edges: "bin/run.sh > lib/log.sh",
    packages: [],
    symbols: { warn: ["warn"] },
  },

  Components: {
    files: {
      "package.json": '{ "dependencies": { "old": "npm:vue@2" } }',
      "svelte.config.js": "export default {};\n",
      "vite.config.ts": `export default { resolve: { alias: [
        // Of the sources, it's the top.
        { find: "@", replacement: fileURLToPath(new URL("./src", import.meta.url)) },
        { find: /^react$/, replacement: "preact/compat" },
      ] } };`,
      "src/lib/money.ts": "export function price(cents: number) {}\n",
      "src/PriceTag.vue": `<script setup>
import { price } from "@/lib/money";
import "old";
import "react";
</script>
<template>
  <b :title="price(1)">price(2)</b> <!-- CALLS price -->
  {{ price(3) }} <!-- CALLS price -->
  <!-- {{ price(4) }} -->
</template>`,
      "src/Shop.vue":
        '<template><price-tag /></template> <!-- CALLS tag -->\n<script setup>import PriceTag from "./PriceTag.vue"</script>',
      "src/Page.svelte":
        '<script>import { price } from "$lib/money";</script>\n{#if price({ a: 1 })}price(){/if} <!-- CALLS price -->\n',
    },
    edges: "src/PriceTag.vue > src/lib/money.ts\nsrc/Shop.vue > src/PriceTag.vue\nsrc/Page.svelte > src/lib/money.ts",
    packages: ["vue", "preact"],
    symbols: { price: ["price"], tag: ["PriceTag"] },
  },
};
