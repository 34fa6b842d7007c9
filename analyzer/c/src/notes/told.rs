//! What the user's settings and notes say of functions.

use std::sync::Arc;

use pathlens_ir::{CallResult, Definition, Function, Instruction, Name, Operand, StandIn, Terminator, Unit};

use crate::Options;

/// A stub passes on so many arguments of a variadic function.
const MOST_ARGUMENTS: usize = 32;

pub(crate) fn apply(unit: &mut Unit, options: &Options) {
    let is_in = |list: &[String], name: &Name| list.iter().any(|it| **it == **name);
    let ignored = Vec::from_iter(
        unit.symbol_ids()
            .filter(|id| is_in(&options.ignored_calls, &unit.symbol(*id).name))
            .map(Operand::Symbol),
    );
    for symbol in &mut unit.symbols {
        let never_returns = is_in(&options.noreturn, &symbol.name);
        let is_stub = symbol.function().is_some() && (never_returns || is_in(&options.stubs, &symbol.name));
        let stub = is_stub
            .then(|| StandIn { function: symbol.name.clone(), arguments: (0..MOST_ARGUMENTS).collect() });
        let allocator = options.stand_ins.iter().find(|(name, _)| **name == *symbol.name);
        symbol.stands_for = allocator.map(|(_, stand_in)| stand_in.clone()).or(stub);
        symbol.never_returns |= never_returns;
        symbol.attributes.is_ignored = is_in(&options.ignored_calls, &symbol.name);
        if let Definition::Function(function) = &mut symbol.definition
            && !ignored.is_empty()
        {
            drop_calls(Arc::make_mut(function), &ignored);
        }
    }
    for note in &unit.notes {
        let Some(Definition::Function(function)) =
            note.function.map(|id| &mut unit.symbols[id.index()].definition)
        else {
            continue;
        };
        match &*note.word {
            "property" => make_property(Arc::make_mut(function)),
            "size" => note_length(Arc::make_mut(function), &note.text),
            _ => {}
        }
    }
}

/// One whose result is used stays, since the code goes by it.
fn drop_calls(function: &mut Function, callees: &[Operand]) {
    for (instruction, _) in function.blocks.iter_mut().flat_map(|block| &mut block.instructions) {
        if let Instruction::Call(call) = instruction
            && call.result == CallResult::Ignored
            && callees.contains(&call.callee)
        {
            // It does nothing, and still says what a test has to link.
            *instruction = Instruction::View { pointer: call.callee, pointee: call.signature };
        }
    }
}

/// None of its assertions is a precondition. Those of `requires` come before its body.
fn make_property(function: &mut Function) {
    let start = function.blocks.iter().find_map(|it| {
        if let Terminator::Require { body, .. } = it.terminator.0 { Some(body.index()) } else { None }
    });
    for block in &mut function.blocks[start.unwrap_or(0)..] {
        if let Terminator::Fail { precondition } = &mut block.terminator.0 {
            *precondition = false;
        }
    }
    function.is_property = true;
}

/// Where the count is a parameter, callers and scenes can go by it too.
fn note_length(function: &mut Function, text: &str) {
    let position =
        |name: &str| function.parameters.iter().position(|it| *it.name == *name.trim().trim_end_matches(';'));
    if let Some((pointer, count)) =
        text.split_once('=').and_then(|(pointer, count)| position(pointer).zip(position(count)))
    {
        function.parameters[pointer].length_parameter = Some(count);
    }
}
