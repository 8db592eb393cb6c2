//! The one operation that the exported C spends its time in: a matrix times a vector.
//!
//! A C compiler may not reorder a sum, so a dot product runs one addition at a time. Here a tile of neighbouring rows
//! is summed side by side, each in a variable of its own, which `-O2` keeps in vector registers.

/// The most rows in a tile: twelve of the sixteen two-lane registers that every 64-bit processor has.
const WIDEST: usize = 24;

/// The shape of a product, with the rows cut into equal tiles and padded with zeros.
#[derive(Clone, Copy)]
pub(super) struct Product {
    rows: usize,
    columns: usize,
    pub tile: usize,
}

impl Product {
    pub fn new(rows: usize, columns: usize) -> Self {
        let tiles = rows.div_ceil(WIDEST);
        Self { rows, columns, tile: if tiles > 1 { rows.div_ceil(tiles).next_multiple_of(2) } else { rows.max(1) } }
    }

    /// The length of the result, padding included.
    pub fn padded_rows(self) -> usize {
        self.rows.next_multiple_of(self.tile)
    }

    /// The row and column of each number of the matrix, in the order that the C reads them. Padding has none.
    pub fn layout(self) -> impl Iterator<Item = Option<(usize, usize)>> {
        (0..self.padded_rows() * self.columns).map(move |k| {
            let row = k / (self.tile * self.columns) * self.tile + k % self.tile;
            (row < self.rows).then_some((row, k / self.tile % self.columns))
        })
    }

    /// The statement that sets `result` to `matrix` times `vector`.
    pub fn call(self, prefix: &str, result: &str, matrix: &str, vector: &str) -> String {
        let tile = self.tile;
        let tiles = self.padded_rows() / self.tile;
        let columns = self.columns;
        format!("    {prefix}_product{tile}({result}, {matrix}, {vector}, {tiles}, {columns});\n")
    }
}

/// The function that [`Product::call`] calls for tiles of this many rows.
pub(super) fn definition(prefix: &str, real: &str, tile: usize) -> String {
    let lines = |line: &dyn Fn(usize) -> String| (0..tile).map(line).collect::<String>();
    let start = lines(&|k| format!("        {real} s{k} = 0;\n"));
    let add = lines(&|k| format!("            s{k} += w[{k}] * v;\n"));
    let store = lines(&|k| format!("        y[{k}] = s{k};\n"));
    format!(
        "
static void {prefix}_product{tile}({real} *restrict y, const {real} *restrict w, const {real} *restrict x, long tiles, long columns)
{{
    for (; tiles > 0; tiles--, y += {tile}) {{
{start}        for (long j = 0; j < columns; j++, w += {tile}) {{
            const {real} v = x[j];
{add}        }}
{store}    }}
}}
"
    )
}
