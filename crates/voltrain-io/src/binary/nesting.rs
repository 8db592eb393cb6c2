//! Variables within variables: groups, structs and cells.

use crate::limits;

pub(super) const OBJECT: &str =
    "a MATLAB object, such as a table, a string or iddata; save its numbers as plain arrays";
pub(super) const SPARSE: &str = "a sparse matrix; save full() of it";

/// How deep a variable lies.
#[derive(Clone, Copy)]
pub(super) struct Level {
    depth: usize,
    /// The product of the sizes of the cell and struct arrays around it.
    peers: u64,
}

impl Level {
    pub const TOP: Self = Self { depth: 0, peers: 1 };

    /// The level within a container that has `parts` elements, or else why it is skipped whole.
    ///
    /// A log with a cell for each sample would otherwise use up the file's limits, and block its signals.
    pub fn inside(self, parts: u64) -> Result<Self, String> {
        let peers = self.peers.saturating_mul(parts);
        if self.depth == limits::NESTING {
            Err(format!("nested more than {} levels deep", limits::NESTING))
        } else if peers > limits::CELLS {
            Err(format!(
                "a cell or struct array of more than {} parts; save its numbers as plain arrays",
                limits::CELLS
            ))
        } else {
            Ok(Self { depth: self.depth + 1, peers })
        }
    }
}

/// The name of element `index` of a struct array or a cell array of `count`.
pub(super) fn element_name(name: &str, index: usize, count: u64) -> String {
    if count == 1 { name.into() } else { format!("{name}_{}", index + 1) }
}
