//! Programs of any size.

/// Old and new text, for either kind.
pub const EDIT: [&str; 2] = ["return n;", "return n + 1;"];

/// Each has 12 paths.
pub fn functions(count: u32) -> String {
    let function = |at| {
        format!(
            "int f{at}(int x, int y, int z) {{\n  int n = {at};\n  if (x > {at}) n++;\n  if (y < x) n += 2;\n  \
             if (z == 3) n += 4; else if (z == y) n += 8;\n  return n;\n}}\n"
        )
    };
    (0..count).map(function).collect()
}

/// `count` is a power of ten, and each factor is one `switch`.
pub fn paths(count: u32) -> String {
    let factors = 0..count.ilog10();
    let parameters: Vec<_> = factors.clone().map(|at| format!("int x{at}")).collect();
    let cases: String = (1..10).map(|value| format!("  case {value}: n += {value}; break;\n")).collect();
    let body: String = factors.map(|at| format!("  switch (x{at}) {{\n{cases}  }}\n")).collect();
    format!("int f({}) {{\n  int n = 0;\n{body}  return n;\n}}\n", parameters.join(", "))
}
