//! A function's paths. Most are never looked at, so they are put together on request.

use std::fmt::Debug;
use std::sync::Arc;

use serde::{Serialize, Serializer};

use super::{Change, Share};
use crate::example::Example;
use crate::location::Location;

/// In path order: true side first.
#[derive(Clone, Debug, Default)]
pub struct Paths {
    source: Option<Arc<dyn PathSource>>,
    /// One for each path. Unlike [`Self::list`], they cost nothing.
    pub marks: Vec<PathMarks>,
}

/// What a function's paths are put together from.
pub(crate) trait PathSource: Debug + Send + Sync {
    fn count(&self) -> usize;

    /// There is one of `marks` for each path.
    fn list(&self, marks: &[PathMarks]) -> Vec<PathReport>;
}

/// One path, with its test.
#[derive(Clone, Debug, Serialize)]
pub struct PathReport {
    /// Unique in its function, and kept from version to version.
    pub id: String,
    /// An expression over the inputs.
    pub condition: String,
    /// The lines of the function's file that it runs, in ascending order.
    pub lines: Vec<u32>,
    /// Its test.
    #[serde(flatten)]
    pub example: Arc<Example>,
    /// What comparing and counting add.
    #[serde(flatten)]
    pub marks: PathMarks,
}

/// The paths that end at one place, by one of the function's own decisions.
#[derive(Clone, Debug)]
pub struct Case {
    /// That of the path which shows it.
    pub id: String,
    /// What holds at that decision, in the words of the source. Empty if there is none.
    pub condition: String,
    /// The return, or the call that does not.
    pub end: Location,
    /// The test of the path which shows it.
    pub example: Arc<Example>,
    /// What became of that path. A function that is proved the same has only kept cases.
    pub change: Option<Change>,
    /// That path's old test, if it is invalid.
    pub before: Option<Arc<Example>>,
    /// Places among the function's paths.
    pub paths: Vec<usize>,
}

/// A branch site, or the end of a path.
#[derive(Default)]
pub struct TreeNode {
    /// A place in the same list, before this one.
    pub parent: Option<usize>,
    /// A condition, or an outcome.
    pub label: String,
    /// How it is reached from its parent.
    pub way: Option<String>,
    /// The condition or the return, if it is in the present text.
    pub location: Option<Location>,
    /// The id of the path that ends here.
    pub path: Option<String>,
    /// A leaf's input.
    pub input: Option<String>,
    /// Whether it stands for all rounds of a loop.
    pub is_loop: bool,
    /// What became of a leaf's path.
    pub change: Option<Change>,
    /// The outcome of an invalid path's old test.
    pub before: Option<String>,
}

/// What comparing and counting add to a path.
#[derive(Clone, Debug, Default, Serialize)]
pub struct PathMarks {
    /// `None` with no baseline.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub change: Option<Change>,
    /// Of all inputs, if that was asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub share: Option<Share>,
    /// Whether it runs any of the edit.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub affected: Option<bool>,
    /// The old test of an invalid path.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub before: Option<Arc<Example>>,
}

impl Paths {
    pub(crate) fn of(source: impl PathSource + 'static) -> Self {
        Self { marks: vec![PathMarks::default(); source.count()], source: Some(Arc::new(source)) }
    }

    /// How many there are.
    pub fn len(&self) -> usize {
        self.marks.len()
    }

    /// Whether no input runs to an end.
    pub fn is_empty(&self) -> bool {
        self.marks.is_empty()
    }

    /// Puts them together, which may mean unpacking them.
    pub fn list(&self) -> Vec<PathReport> {
        self.source.as_ref().map_or(vec![], |source| source.list(&self.marks))
    }
}

impl Serialize for Paths {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.list().serialize(serializer)
    }
}

impl Share {
    /// That of some paths of one function together. `None` unless they were counted.
    pub fn of<'a>(paths: impl IntoIterator<Item = &'a PathMarks>) -> Option<Self> {
        paths.into_iter().map(|path| Some(path.share?.0)).sum::<Option<_>>().map(Self)
    }
}
