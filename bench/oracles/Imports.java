// Joins each name of a type, as javac resolves it, to the file that declares it.
import com.sun.source.tree.*;
import com.sun.source.util.*;
import java.io.*;
import java.nio.charset.StandardCharsets;
import java.util.*;
import javax.lang.model.element.*;
import javax.tools.*;

public class Imports {
  public static void main(String[] args) throws IOException {
    var compiler = ToolProvider.getSystemJavaCompiler();
    var paths = new BufferedReader(new InputStreamReader(System.in)).lines().toList();
    var files = compiler.getStandardFileManager(null, null, StandardCharsets.UTF_8).getJavaFileObjectsFromStrings(paths);
    // Libraries are absent, so errors are expected.
    var options = List.of("-proc:none", "-XDshould-stop.ifError=FLOW");
    var task = (JavacTask) compiler.getTask(null, null, error -> {}, options, null, files);
    var units = task.parse();
    task.analyze();
    var trees = Trees.instance(task);
    for (var unit : units) {
      var from = unit.getSourceFile().getName();
      System.out.println(from);
      new TreePathScanner<Void, Void>() {
        @Override
        public Void scan(Tree tree, Void none) {
          var isName = tree instanceof IdentifierTree || tree instanceof MemberSelectTree;
          // javac adds names of its own, such as the types of a lambda's parameters. They have no end.
          if (isName && trees.getSourcePositions().getEndPosition(unit, tree) >= 0
              && trees.getElement(new TreePath(getCurrentPath(), tree)) instanceof TypeElement type
              && trees.getPath(type) != null) {
            System.out.println(from + "\t" + trees.getPath(type).getCompilationUnit().getSourceFile().getName());
          }
          return super.scan(tree, none);
        }
      }.scan(new TreePath(unit), null);
    }
  }
}
