//! Columns that a file gives when asked by name, but does not list: those behind HDF5's soft links.

use std::fmt;
use std::sync::Arc;

use super::Column;

type Follow = dyn Fn(&str) -> Vec<Column> + Send + Sync;

#[derive(Clone)]
pub(crate) struct Links(Arc<Follow>);

impl Links {
    /// `follow` gives the columns of the variable that a name belongs to.
    pub fn new(follow: impl Fn(&str) -> Vec<Column> + Send + Sync + 'static) -> Self {
        Self(Arc::new(follow))
    }

    /// The column of exactly this name, or the channels of the variable.
    pub fn follow(&self, name: &str) -> Vec<Column> {
        let mut columns = self.0(name);
        columns.retain(|column| column.name == name || column.variable.as_deref() == Some(name));
        columns
    }
}

impl fmt::Debug for Links {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Links")
    }
}
