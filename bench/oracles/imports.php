<?php
// Joins each class name, resolved by PHP-Parser, to the file that declares it. Argument: the parser's autoloader.
use PhpParser\{Node, NodeFinder, NodeTraverser, NodeVisitor\NameResolver, ParserFactory};

error_reporting(E_ERROR);
ini_set('memory_limit', '-1');
require $argv[1];

$parser = (new ParserFactory())->create(ParserFactory::PREFER_PHP7);
$declared = $used = [];
foreach (file('php://stdin', FILE_IGNORE_NEW_LINES) as $path) {
    echo "$path\n";
    $resolver = new NodeTraverser();
    $resolver->addVisitor(new NameResolver());
    foreach ((new NodeFinder())->findInstanceOf($resolver->traverse($parser->parse(file_get_contents($path))), Node::class) as $node) {
        if ($node instanceof Node\Stmt\ClassLike && $node->name) $declared[$node->namespacedName->toLowerString()][] = $path;
        if ($node instanceof Node\Name\FullyQualified) $used[$path][] = $node->toLowerString();
        if ($node instanceof Node\Stmt\Use_ || $node instanceof Node\Stmt\GroupUse) {
            $prefix = isset($node->prefix) ? "$node->prefix\\" : '';
            foreach ($node->uses as $use) $used[$path][] = strtolower($prefix . $use->name);
        }
        if ($node instanceof Node\Expr\Include_ && $node->expr instanceof Node\Expr\BinaryOp\Concat) {
            [$left, $right] = [$node->expr->left, $node->expr->right];
            if (!($left instanceof Node\Scalar\MagicConst\Dir && $right instanceof Node\Scalar\String_)) continue;
            $found = realpath(dirname($path) . $right->value);
            if ($found) echo "$path\t", substr($found, strlen(getcwd()) + 1), "\n";
        }
    }
}
foreach ($used as $path => $names) {
    foreach (array_unique($names) as $name) {
        foreach ($declared[$name] ?? [] as $to) echo "$path\t$to\n";
    }
}
