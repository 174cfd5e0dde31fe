"""The model in words, its log-likelihood, and the log-posterior."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

import sympy as sp

from derivations.estimation.derivation import Derivation
from derivations.estimation.models.record import Distribution, Model
from derivations.estimation.models.trials import Trials
from derivations.estimation.notation import BAR, function
from derivations.estimation.printing import tex
from derivations.estimation.rules.algebra import expand_logs, like_terms, log_of_product, substitute, unfold
from derivations.estimation.rules.sums import split_sums


class Objective(NamedTuple):
    """A function to maximise: its name with its arguments, and its value."""

    name: sp.Expr
    value: sp.Expr


def listed(formulas: Iterable[sp.Basic | str]) -> str:
    """Formulas as a list in English."""
    *front, last = (f"${f if isinstance(f, str) else tex(f)}$" for f in formulas)
    return f"{', '.join(front)} and {last}" if front else last


def log_likelihood(page: Derivation, model: Model, trials: Trials) -> Objective:
    call = _introduce(page, model)
    page.section("The log-likelihood")
    page.say("The observations are independent, so their densities multiply:")
    name = function(tex(model.unused(r"\ell", "L")))(*model.parameters)
    value = page.define(
        name,
        sp.log(sp.Product(call, model.limits)),
        log_of_product,
        substitute({call: model.law.density}, "the density"),
        expand_logs(trials.positive),
        split_sums.then(like_terms(*model.parameters)),
    )
    return Objective(name, value)


def _introduce(page: Derivation, model: Model) -> sp.Expr:
    """State the model and what is assumed of it, and return the name of one observation's density."""
    law = model.law
    call = _density_name(model)(law.point, BAR, *model.covariates, *model.parameters)
    support, facts = law.support.facts(law.point), _facts(model, model.ranges)
    joint = [c for c in law.conditions if c.is_Add and len(c.free_symbols) > 1 and not c.has(sp.Indexed)]
    facts += [f"{tex(condition)} > 0" for condition in joint]
    page.assume(*facts, *([rf"{tex(law.point)} \sim {law.latex}"] if law.name else support))
    page.section("The model")
    page.say(f"Each of $$ independent observations {described(law)}", model.size)
    page.define(call, law.density)
    if not law.name:
        page.assume(rf"{tex(law.point)} \sim {tex(call)}")
    known = [name for name in model.ranges if name not in model.parameters]
    page.say(
        (f"Here {listed(support + facts)}. " if support + facts else "")
        + f"We estimate {listed(model.parameters)}"
        + (f", and take {listed(known)} as known." if known else ".")
    )
    return call


def _facts(model: Model, names: Iterable[sp.Expr]) -> list[str]:
    return [fact for name in names for fact in model.ranges[name].facts(name)]


def described(law: Distribution) -> str:
    """The predicate of a sentence that leads up to the density."""
    convention = f", in which {law.convention}" if law.convention else ""
    return f"follows the {law.name} law ${law.latex}${convention}:" if law.name else "has the density"


def _density_name(model: Model) -> type[sp.Function]:
    return function(tex(model.unused("p", "f", "g")))


def log_posterior(page: Derivation, model: Model, trials: Trials, likelihood: Objective) -> Objective:
    page.section("The posterior")
    facts = _facts(model, (name for name in model.ranges if name not in model.law.symbols))
    page.assume(*facts)
    calls = [_introduce_prior(page, model, prior) for prior in model.priors]
    flat = [p for p in model.parameters if all(prior.point != p for prior in model.priors)]
    page.say(
        (f"Here {listed(facts)}. " if facts else "")
        + (f"The prior on {listed(flat)} is flat. " if flat else "")
        + "By Bayes' theorem, the log of the posterior is a constant plus"
    )
    name = function(tex(model.unused("J", "Q", "R")))(*model.parameters)
    densities = {call: prior.density for call, prior in zip(calls, model.priors, strict=True)}
    value = page.define(
        name,
        likelihood.name + sp.Add(*map(sp.log, calls)),
        substitute(densities, "the prior"),
        expand_logs(trials.positive),
        unfold(*likelihood, "the log-likelihood"),
    )
    return Objective(name, value)


def _introduce_prior(page: Derivation, model: Model, prior: Distribution) -> sp.Expr:
    others = [p for p in model.parameters if p != prior.point and prior.density.has(p)]
    call = _density_name(model)(prior.point, *([BAR, *others] if others else []))
    if prior.name:
        page.say(f"A priori, $$ {described(prior)}", prior.point)
    else:
        page.say("Up to a constant factor, the prior on $$ is", prior.point)
    page.define(call, prior.density)
    return call
