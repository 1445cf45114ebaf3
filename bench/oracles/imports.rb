# Resolves require, require_relative and autoload with Ruby's own search. Arguments: the project's load path.
require "pathname"
require "prism"

$LOAD_PATH.replace(ARGV.map { File.expand_path(_1) })

# The value of a string that is known without running anything.
def text(node, folder)
  case node
  when Prism::StringNode then node.unescaped
  when Prism::EmbeddedStatementsNode then folder if node.statements&.slice == "__dir__"
  when Prism::InterpolatedStringNode then node.parts.map { text(_1, folder) }.then { _1.join if _1.all? }
  end
end

def visit(node, path, folder)
  if node.is_a?(Prism::CallNode) && %i[require require_relative autoload].include?(node.name)
    feature = text(node.arguments&.arguments&.last, folder)
    feature = File.expand_path(feature, folder) if feature && node.name == :require_relative
    _, found = feature && $LOAD_PATH.resolve_feature_path(feature)
    puts "#{path}\t#{Pathname(found).relative_path_from(Dir.pwd)}" if found&.start_with?("/")
  end
  node.compact_child_nodes.each { visit(_1, path, folder) }
end

$stdin.each_line(chomp: true) do |path|
  puts path
  visit(Prism.parse_file(path).value, path, File.dirname(File.expand_path(path)))
end
