//! One step, with no driver.

use std::sync::Arc;

use pathlens_exec::machine::{Flow, Halt, Machine};
use pathlens_exec::run::control::jump;
use pathlens_exec::run::preludes::first_state;
use pathlens_exec::state::State;
use pathlens_exec::step::Event;
use pathlens_exec::symbolic::run;
use pathlens_exec::value::{Bits, Value};
use pathlens_exec::{FaultKind, Relations};
use pathlens_ir::Program;

fn compile(source: &str) -> Program {
    Program::link(pathlens_c::compile_text(source).into(), [])
}

fn start(program: &Program) -> (Machine<'_>, State<'_>) {
    let entry = program.find("f").unwrap();
    let mut vm = Machine::new(program, entry, (&[], Relations::default()), &Arc::default());
    let state = first_state(&mut vm, program.function(entry).unwrap());
    (vm, state)
}

/// Runs until there is something to decide.
fn next<'p>(vm: &mut Machine<'p>, state: &mut State<'p>) -> Flow<Event<'p, Bits>> {
    loop {
        match run(vm, state)? {
            Event::Ran | Event::Arrived => {}
            event => return Ok(event),
        }
    }
}

#[test]
fn a_branch_is_left_to_the_caller() {
    let program = compile("int f(int x) { if (x > 3) return 1; return 2; }");
    let (mut vm, mut state) = start(&program);
    let Ok(Event::Branch { condition: Bits::Term(_), targets, .. }) = next(&mut vm, &mut state) else {
        panic!("no branch on an input")
    };
    assert!(vm.offshoots.is_empty() && vm.stats.queries == 0);
    for (target, expected) in targets.into_iter().zip([1, 2]) {
        let mut state = state.clone();
        jump(&mut vm, &mut state, target).unwrap();
        let end = next(&mut vm, &mut state).err();
        assert!(matches!(end, Some(Halt::Returned(Value::Bits(Bits::Known(value)))) if value == expected));
    }
}

#[test]
fn a_call_is_left_to_the_caller() {
    let program = compile("int g(void) { return 1; } int f(void) { return g(); }");
    let (mut vm, mut state) = start(&program);
    assert!(matches!(next(&mut vm, &mut state), Ok(Event::Call(_))));
    assert!(state.frame.caller.is_none());
}

#[test]
fn only_the_inputs_that_fault_leave_a_path() {
    for (divisor, goes_on) in [("d", true), ("(d & 0)", false)] {
        let program = compile(&format!("unsigned f(unsigned d) {{ return 9 / {divisor}; }}"));
        let (mut vm, mut state) = start(&program);
        let end = next(&mut vm, &mut state).err().unwrap();
        assert!(matches!((&end, goes_on), (Halt::Returned(_), true) | (Halt::Faulted, false)), "{end:?}");
        let kinds: Vec<_> = vm.collect_faults(true, false).iter().map(|fault| fault.kind).collect();
        assert_eq!(kinds, [FaultKind::DivisionByZero]);
    }
}
