//! A program, its edits and its budget, and what pathlens says of each edit.

use serde_json::{Value, json};
use similar::{Algorithm, DiffOp, DiffTag, capture_diff_slices};

use super::edit::{Edit, edit};
use super::generate::Generator;
use super::program::{Program, Statement, Vocabulary};
use crate::support::{Editor, NO_HURRY, Project, items};

/// Each a flag, and the server's name for it.
const BUDGETS: [(&str, &str); 3] =
    [("--max-paths", "maxPaths"), ("--loop-bound", "loopBound"), ("--input-size", "inputSize")];

#[derive(Clone)]
pub(super) struct Case {
    pub(super) seed: u64,
    /// More than two are saved one after another in an editor.
    pub(super) versions: Vec<Program>,
    pub(super) edits: Vec<Edit>,
    pub(super) budget: Option<((&'static str, &'static str), u32)>,
}

impl Case {
    pub(super) fn generate(seed: u64) -> Self {
        let mut generator = Generator::new(seed);
        let (mut versions, mut edits) = (vec![generator.program()], vec![]);
        for _ in 0..if seed % 16 == 15 { 3 } else { 1 } {
            let (next, edit) = edit(versions.last().unwrap(), &mut generator);
            versions.push(next);
            edits.push(edit);
            // The judge takes it to be written before it is read, which a further edit could undo.
            if Vocabulary::of(&versions).has("scratch") {
                break;
            }
        }
        let budget = (seed % 5 == 4).then(|| (generator.pick(&BUDGETS), generator.random.u32(1..=3)));
        Self { seed, versions, edits, budget }
    }

    pub(super) fn vocabulary(&self) -> Vocabulary {
        Vocabulary::of(&self.versions)
    }

    /// The report on `f` after each edit, or why there is none.
    pub(super) fn reports(&self) -> Vec<Result<Value, String>> {
        let used = self.vocabulary();
        let sources: Vec<_> = self.versions.iter().map(|version| version.source(&used)).collect();
        if let [old, new] = &sources[..] {
            let budget = self.budget.map_or(String::new(), |((flag, _), value)| format!("{flag} {value}"));
            let run = Project::new(&[("old.c", old), ("new.c", new)]).run(&format!(
                "diff old.c new.c --function f --format json --jobs 1 --timeout {NO_HURRY} {budget}"
            ));
            return vec![serde_json::from_str(&run.stdout).map_err(|_| run.stderr).and_then(subject)];
        }
        let mut options = json!({"timeout": NO_HURRY, "jobs": 1});
        if let Some(((_, name), value)) = self.budget {
            options[name] = value.into();
        }
        let mut editor = Editor::with(&[("a.c", &sources[0])], json!({}), options);
        editor.open("a.c");
        editor.report("a.c");
        sources.windows(2).map(|pair| subject(editor.revise("a.c", &pair[0], &pair[1]))).collect()
    }

    /// Each case with one statement fewer in every version.
    pub(super) fn smaller(&self) -> Vec<Self> {
        let mut statements = vec![];
        let body = &self.versions[0].body;
        collect(&body[..body.len() - 1], &mut statements);
        let without = |statement| {
            let mut case = self.clone();
            case.versions.iter_mut().all(|version| remove(&mut version.body, statement)).then_some(case)
        };
        statements.into_iter().filter_map(without).collect()
    }

    /// One edit, in the format of `tests/cases`.
    pub(super) fn show(&self, edit: usize) -> String {
        let used = self.vocabulary();
        let [old, new] = [edit, edit + 1].map(|index| self.versions[index].source(&used));
        let [old, new] = [&old, &new].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
        let piece = |change: &DiffOp| match change.as_tag_tuple() {
            (DiffTag::Equal, before, _) => old[before].concat(),
            (_, before, after) => format!("«{}¦{}»", old[before].concat(), new[after].concat()),
        };
        capture_diff_slices(Algorithm::Myers, &old, &new).iter().map(piece).collect()
    }
}

/// It is null where `diff` takes the edit not to reach `f`.
fn subject(report: Value) -> Result<Value, String> {
    let mut functions = vec![];
    for file in items(&report["files"]) {
        items(&file["errors"])
            .first()
            .map_or(Ok(()), |error| Err(format!("the file is refused: {error}")))?;
        functions.extend(items(&file["functions"]));
    }
    Ok(functions.into_iter().find(|function| function["name"] == "f").cloned().unwrap_or_default())
}

fn collect<'a>(block: &'a [Statement], all: &mut Vec<&'a Statement>) {
    for statement in block {
        all.push(statement);
        match statement {
            Statement::If(_, then, otherwise) => {
                [then, otherwise].into_iter().for_each(|it| collect(it, all))
            }
            Statement::Loop { body, .. } => collect(body, all),
            Statement::Fixed(_) | Statement::Use(..) => {}
        }
    }
}

fn remove(block: &mut Vec<Statement>, unwanted: &Statement) -> bool {
    let is_result = |index: usize| {
        index + 1 == block.len() && matches!(unwanted, Statement::Use(it, ..) if it == "return ")
    };
    if let Some(index) = block.iter().position(|it| it == unwanted).filter(|index| !is_result(*index)) {
        block.remove(index);
        return true;
    }
    block.iter_mut().any(|statement| match statement {
        Statement::If(_, then, otherwise) => remove(then, unwanted) || remove(otherwise, unwanted),
        Statement::Loop { body, .. } => remove(body, unwanted),
        Statement::Fixed(_) | Statement::Use(..) => false,
    })
}
