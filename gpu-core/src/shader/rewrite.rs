//! Rebuilding a function with insertions.
//!
//! An expression may only refer to earlier ones, so inserting one means copying the whole arena.
//! [`rewrite`] does that in the order of execution, and lets an [`Edit`] step in along the way.

use std::mem;

use naga::{
    Arena, BinaryOperator, Block, Expression, Function, Handle, Literal, LocalVariable,
    MathFunction, Range, Span, Statement, SwitchCase, Type,
};

use super::operands::{expression_operands, is_statement_result, statement_operands};

/// An expression of a function.
pub(super) type Value = Handle<Expression>;

/// The changes that a rewrite makes. Each method's default changes nothing.
pub(super) trait Edit: Sized {
    /// Adds statements ahead of the function's own.
    fn prologue(&mut self, _out: &mut Builder<'_>) {}

    /// Adds the counterpart of `old`, given its `copy`, whose operands are already the new ones.
    fn expression(&mut self, out: &mut Builder<'_>, _old: Value, copy: Expression) -> Value {
        out.add(copy)
    }

    /// Adds the counterpart of a statement of the old function.
    fn statement(&mut self, out: &mut Builder<'_>, old: &Statement) {
        out.copy_statement(old, self);
    }
}

/// Returns `old` with `edit` applied. Spans and names carry over.
pub(super) fn rewrite(old: &Function, edit: &mut impl Edit) -> Function {
    let mut out = Builder {
        old,
        copies: vec![None; old.expressions.len()],
        expressions: Arena::new(),
        variables: old.local_variables.clone(),
        block: Block::new(),
        span: Span::UNDEFINED,
    };
    edit.prologue(&mut out);
    // Unused ones are kept too: `_ = buffer;` makes a binding part of the layout.
    for (handle, expression) in old.expressions.iter() {
        if expression.needs_pre_emit() {
            out.copy(handle, edit);
        }
    }
    out.copy_statements(&old.body, edit);
    let body = mem::take(&mut out.block);
    for (handle, variable) in old.local_variables.iter() {
        out.variables[handle].init = variable.init.map(|init| out.copy(init, edit));
    }
    let names = old.named_expressions.iter();
    Function {
        name: old.name.clone(),
        arguments: old.arguments.clone(),
        result: old.result.clone(),
        local_variables: out.variables,
        expressions: out.expressions,
        named_expressions: names
            .filter_map(|(handle, name)| Some((out.copies[handle.index()]?, name.clone())))
            .collect(),
        body,
        diagnostic_filter_leaf: old.diagnostic_filter_leaf,
    }
}

/// The new function, as far as it is written.
pub(super) struct Builder<'a> {
    old: &'a Function,
    copies: Vec<Option<Value>>,
    expressions: Arena<Expression>,
    variables: Arena<LocalVariable>,
    block: Block,
    span: Span,
}

impl Builder<'_> {
    /// The span of what is being copied, which whatever is added takes too.
    pub fn span(&self) -> Span {
        self.span
    }

    /// Evaluates a new expression here.
    pub fn add(&mut self, expression: Expression) -> Value {
        let emitted = !expression.needs_pre_emit() && !is_statement_result(&expression);
        let value = self.expressions.append(expression, self.span);
        if emitted {
            if let Some(Statement::Emit(range)) = self.block.last_mut()
                && let Some((first, last)) = range.first_and_last()
                && last.index() + 1 == value.index()
            {
                *range = Range::new_from_bounds(first, value);
            } else {
                self.push(Statement::Emit(Range::new_from_bounds(value, value)));
            }
        }
        value
    }

    /// Runs a new statement here.
    pub fn push(&mut self, statement: Statement) {
        self.block.push(statement, self.span);
    }

    /// Collects what `fill` adds into a block of its own.
    pub fn block(&mut self, fill: impl FnOnce(&mut Self)) -> Block {
        let outer = mem::take(&mut self.block);
        fill(self);
        mem::replace(&mut self.block, outer)
    }

    /// Makes every use of `old` a use of `new`.
    pub fn replace(&mut self, old: Value, new: Value) {
        self.copies[old.index()] = Some(new);
    }

    /// Makes every later use of `old` a use of a new counterpart, which is evaluated here.
    pub fn copy_again(&mut self, old: Value, edit: &mut impl Edit) {
        self.copies[old.index()] = None;
        self.copy(old, edit);
    }

    /// The counterpart of `old`. One that is not yet copied is evaluated here, and not again.
    pub fn copy(&mut self, old: Value, edit: &mut impl Edit) -> Value {
        if let Some(new) = self.copies[old.index()] {
            return new;
        }
        let mut copy = self.old.expressions[old].clone();
        expression_operands(&mut copy, |operand| *operand = self.copy(*operand, edit));
        let outer = mem::replace(&mut self.span, self.old.expressions.get_span(old));
        let new = edit.expression(self, old, copy);
        self.span = outer;
        self.replace(old, new);
        new
    }

    /// Hands each statement of `old` to `edit`.
    pub fn copy_statements(&mut self, old: &Block, edit: &mut impl Edit) {
        let outer = self.span;
        for (statement, &span) in old.span_iter() {
            self.span = span;
            edit.statement(self, statement);
        }
        self.span = outer;
    }

    /// The counterpart of a block.
    pub fn copy_block(&mut self, old: &Block, edit: &mut impl Edit) -> Block {
        self.block(|out| out.copy_statements(old, edit))
    }

    /// Copies one statement, handing those inside it to `edit`.
    pub fn copy_statement(&mut self, old: &Statement, edit: &mut impl Edit) {
        let new = match old {
            Statement::Emit(range) => {
                for value in range.clone() {
                    self.copy(value, edit);
                }
                return;
            }
            Statement::Block(block) => Statement::Block(self.copy_block(block, edit)),
            Statement::If { condition, accept, reject } => Statement::If {
                condition: self.copy(*condition, edit),
                accept: self.copy_block(accept, edit),
                reject: self.copy_block(reject, edit),
            },
            Statement::Switch { selector, cases } => Statement::Switch {
                selector: self.copy(*selector, edit),
                cases: cases
                    .iter()
                    .map(|case| SwitchCase { body: self.copy_block(&case.body, edit), ..*case })
                    .collect(),
            },
            Statement::Loop { body, continuing, break_if } => Statement::Loop {
                body: self.copy_block(body, edit),
                continuing: self.copy_block(continuing, edit),
                break_if: break_if.map(|condition| self.copy(condition, edit)),
            },
            simple => {
                let mut copy = simple.clone();
                statement_operands(&mut copy, |operand| *operand = self.copy(*operand, edit));
                copy
            }
        };
        self.push(new);
    }

    /// A pointer to a new variable.
    pub fn variable(&mut self, name: &str, ty: Handle<Type>) -> Value {
        let variable = LocalVariable { name: Some(name.to_owned()), ty, init: None };
        let variable = self.variables.append(variable, self.span);
        self.add(Expression::LocalVariable(variable))
    }

    pub fn u32(&mut self, value: u32) -> Value {
        self.add(Expression::Literal(Literal::U32(value)))
    }

    pub fn binary(&mut self, left: Value, op: BinaryOperator, right: Value) -> Value {
        self.add(Expression::Binary { op, left, right })
    }

    pub fn math(&mut self, fun: MathFunction, arg: Value, arg1: Option<Value>) -> Value {
        self.add(Expression::Math { fun, arg, arg1, arg2: None, arg3: None })
    }

    pub fn member(&mut self, base: Value, index: u32) -> Value {
        self.add(Expression::AccessIndex { base, index })
    }

    /// The struct `base`, of type `ty` with `count` members, with each passed through `change`.
    pub fn map_members(
        &mut self,
        base: Value,
        ty: Handle<Type>,
        count: usize,
        mut change: impl FnMut(&mut Self, usize, Value) -> Value,
    ) -> Value {
        let components = (0..count)
            .map(|index| {
                let member = self.member(base, index as u32);
                change(self, index, member)
            })
            .collect();
        self.add(Expression::Compose { ty, components })
    }

    pub fn load(&mut self, pointer: Value) -> Value {
        self.add(Expression::Load { pointer })
    }

    pub fn store(&mut self, pointer: Value, value: Value) {
        self.push(Statement::Store { pointer, value });
    }

    /// Runs what `fill` adds only if `condition` holds.
    pub fn when(&mut self, condition: Value, fill: impl FnOnce(&mut Self)) {
        let accept = self.block(fill);
        self.push(Statement::If { condition, accept, reject: Block::new() });
    }
}
