// Joins each name of a type, as Roslyn resolves it, to the files that declare it. Arguments: the folders to compile.
using System;
using System.IO;
using System.Linq;
using Microsoft.CodeAnalysis;
using Microsoft.CodeAnalysis.CSharp;
using Microsoft.CodeAnalysis.CSharp.Syntax;

var trees = Console.In.ReadToEnd().Split('\n')
    .Where(path => args.Any(folder => path.StartsWith(folder + "/")))
    .Select(path => CSharpSyntaxTree.ParseText(File.ReadAllText(path), path: path)).ToList();
var libraries = Directory.GetFiles(Path.GetDirectoryName(typeof(object).Assembly.Location), "System*.dll");
var compilation = CSharpCompilation.Create("project", trees, libraries.Select(path => MetadataReference.CreateFromFile(path)));
var types = compilation.GetSymbolsWithName(_ => true, SymbolFilter.Type).ToLookup(type => type.Name);

foreach (var tree in trees)
{
    void Print(ISymbol type, string mark)
    {
        foreach (var place in type.DeclaringSyntaxReferences) Console.WriteLine($"{tree.FilePath}\t{place.SyntaxTree.FilePath}{mark}");
    }

    Console.WriteLine(tree.FilePath);
    var model = compilation.GetSemanticModel(tree);
    foreach (var name in tree.GetRoot().DescendantNodes().OfType<SimpleNameSyntax>().Where(name => !name.IsVar))
    {
        var info = model.GetSymbolInfo(name);
        var symbol = info.Symbol ?? info.CandidateSymbols.FirstOrDefault();
        // An attribute's name resolves to its constructor.
        if (symbol is IMethodSymbol { MethodKind: MethodKind.Constructor }) symbol = symbol.ContainingType;
        if (symbol is INamedTypeSymbol) Print(symbol, "");
        // With libraries absent, some names stay unbound.
        else if (symbol is null) foreach (var type in types[name.Identifier.Text]) Print(type, "\tunsure");
    }
    // The other parts of a partial type are not named, and code that #if turned off is not compiled.
    foreach (var declaration in tree.GetRoot().DescendantNodes().OfType<TypeDeclarationSyntax>())
        Print(model.GetDeclaredSymbol(declaration), "\tunsure");
    foreach (var off in tree.GetRoot().DescendantTrivia().Where(trivia => trivia.IsKind(SyntaxKind.DisabledTextTrivia)))
        foreach (var type in SyntaxFactory.ParseTokens(off.ToString()).SelectMany(token => types[token.Text])) Print(type, "\tunsure");
}
