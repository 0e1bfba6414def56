% Goals whose solutions, in order, must be those of SWI-Prolog. Errors are compared by their kind.

outcome(Goal, Outcome) :-
    catch(findall(Goal, Goal, Outcome), Ball, kind(Ball, Outcome)).

kind(error(Formal, _), error(Name)) :- !, functor(Formal, Name, _).
kind(Ball, ball(Ball)).

:- dynamic counter/1, item/1, nothing/1.
:- op(200, xfy, and).

age(ann, 31). age(bob, 27). age(cyd, 31). age(dan, 9).
likes(ann, tea). likes(bob, tea). likes(ann, jam). likes(ann, tea).
small(X) :- X < 3.
double(X, Y) :- Y is 2 * X.
half(X, Y) :- X mod 2 =:= 0, Y is X // 2.
add(X, Y, Z) :- Z is X + Y.
add(X, Y, Z, S) :- S is X + Y + Z.
by_length(Order, A, B) :- atom_length(A, M), atom_length(B, N), compare(Order, M, N).
versus(Pivot, X, Order) :- compare(Order, X, Pivot).

first(X) :- member(X, [1,2,3]), !.
sign(X, negative) :- X < 0, !.
sign(0, zero) :- !.
sign(_, positive).
cut_in_branch(X) :- ( member(X, [1,2,3]), X > 1, ! ; X = none ).
cut_in_branch(late).
cut_in_condition(X) :- ( member(X, [1,2]), ! -> true ; X = 0 ).
cut_in_condition(3).
cut_in_then(X) :- ( true -> member(X, [1,2]), ! ; true ).
cut_in_then(3).
cut_in_call(X) :- call((member(X, [1,2]), !)).
cut_in_call(3).
cut_in_negation(X) :- member(X, [1,2]), \+ (member(Y, [1,2]), !, Y = X).
twice(a). twice(a).
dup(X) :- twice(X), twice(X).
edge(a, b). edge(a, c). edge(b, d). edge(c, d). edge(d, e).
path(X, Y) :- edge(X, Y).
path(X, Y) :- edge(X, Z), path(Z, Y).
count_down(0) :- !.
count_down(N) :- M is N - 1, count_down(M).
bump(N) :- retract(counter(M)), N is M + 1, assertz(counter(N)).
deep(0) :- throw(bottom).
deep(N) :- N > 0, M is N - 1, deep(M), true.

digits([D|Ds]) --> digit(D), digits(Ds).
digits([D]) --> digit(D).
digit(D) --> [D], { D >= 0'0, D =< 0'9 }.
greeting --> [hello], ( [world] ; [there] ), \+ [again].
peek(X), [X] --> [X].
ab --> "a", !, ab.
ab --> [].
either(X) --> ( [a] -> { X = a } ; { X = other } ).
many(G, [X|Xs]) --> call(G, X), many(G, Xs).
many(_, []) --> [].

case(first(_)).
case((member(X, [-1,0,1]), sign(X, _))).
case(cut_in_branch(_)).
case(cut_in_condition(_)).
case(cut_in_then(_)).
case(cut_in_call(_)).
case(cut_in_negation(_)).
case(dup(_)).
case(path(a, _)).
case(count_down(2000)).
case(( member(X, [1,2,3]) -> true ; X = 0 )).
case(( fail -> true )).
case(( member(X, [1,2]) ; X = 3 )).
case(( member(X, [1,2]) *-> true ; X = 0 )).
case(( member(X, []) *-> true ; X = 0 )).
case(once(member(_, [a,b]))).
case(ignore(fail)).
case(\+ member(c, [a,b])).
case(forall(member(X, [1,2]), small(X))).
case(forall(member(X, [1,3]), small(X))).
case(call(add(1), 2, _)).
case(call(call, call, double, 2, _)).
case(call(_)).
case(call(1)).
case(undefined_here(1)).
case(nothing(_)).
case(_ = (a and b and c)).

case(catch(throw(up), up, true)).
case(catch(throw(up), down, true)).
case(catch(catch(throw(f(1)), g(_), fail), f(_), true)).
case(catch(member(_, [1,2]), _, fail)).
case((catch(member(X, [1,2]), _, true), X > 1, throw(after))).
case(catch((member(X, [1,2]), X > 1, throw(got(X))), got(_), true)).
case(catch(deep(100), _, true)).
case(catch(findall(X, (member(X, [1,2]), throw(inner)), _), _, true)).
case(findall(E, catch(_ is 1 / 0, error(E, _), true), _)).
case(findall(E, catch(atom_length(_, _), error(E, _), true), _)).

case((assertz(counter(0)), bump(_), bump(_), counter(_), retractall(counter(_)), \+ counter(_))).
case((assertz(item(2)), asserta(item(1)), assertz(item(3)), findall(X, retract(item(X)), _))).
case((assertz(item(1)), forall(item(X), (Y is X + 1, assertz(item(Y)))), findall(Z, retract(item(Z)), _))).
case((assertz((item(X) :- small(X))), item(1), \+ item(5), retract((item(_) :- small(_))))).
case((forall(between(1, 200, X), asserta(item(X))), item(7), once(item(_)), retractall(item(_)))).
case((retractall(brand_new(_)), \+ brand_new(_))).

case(_ is 7 + 2 * 3 - 4).
case(_ is 7 // 2 + 7 mod 2 + -7 mod 2 + -7 div 2).
case(_ is 2 ** 100 + 2 ^ 64).
case(_ is 576460752303423487 + 1).
case(_ is -576460752303423488 - 1).
case(_ is 4294967296 * 4294967296).
case(_ is 7 / 2).
case(_ is max(1, 2.5) + min(1, 2) + abs(-3)).
case(_ is (12 /\ 10) + (12 \/ 3) + (5 xor 1) + (1 << 70) + (256 >> 3) + \ 5).
case(_ is truncate(2.7) + floor(-2.5) + ceiling(2.1) + round(2.6) + sign(-4) + gcd(12, 18)).
case(_ is sqrt(16) + exp(0) + cos(0) + float(1)).
case(_ is foo + 1).
case(_ is _ + 1).
case(_ is 1 mod 0).
case(_ is sqrt(-1)).
case(_ is 1.5 << 2).
case(1 =:= 1.0).
case(1 = 1.0).
case(2 ** 70 > 2 ** 69).
case((1 =\= 2, 1 =< 1, 2 >= 1.5, 1 < 2)).
case(between(1, 3, _)).
case(between(3, 1, _)).
case(between(1, inf, 9)).
case(between(1, a, _)).
case(once((between(1, inf, X), X > 3))).
case(succ(_, 4)).
case(succ(_, 0)).
case(succ(_, _)).
case(plus(1, _, 5)).
case(plus(_, 1, 5)).

case((member(X, [_, a, 1, 1.5, "s", f(x), [1]]), var(X))).
case((member(X, [_, a, 1, 1.5, "s", f(x), [1]]), atom(X))).
case((member(X, [_, a, 1, 1.5, "s", f(x), [1]]), atomic(X))).
case((member(X, [_, a, 1, 1.5, "s", f(x), [1]]), number(X))).
case((member(X, [_, a, 1, 1.5, 99999999999999999999]), integer(X))).
case((member(X, [_, a, 1, 1.5, "s", f(x), [1]]), float(X))).
case((member(X, [_, a, 1, 1.5, "s", f(x), [1]]), string(X))).
case((member(X, [_, a, 1, 1.5, "s", f(x), [1]]), compound(X))).
case((member(X, [_, a, 1, 1.5, "s", f(x), [1]]), callable(X))).
case((member(X, [_, a, f(_), f(x), [1|_], [1]]), ground(X))).
case((member(X, [_, a, [], [1|_], [1], [1|a]]), is_list(X))).
case(f(_, b) \= f(a, c)).
case(f(X, X) \= f(a, a)).
case(f(X) == f(X)).
case(f(_) == f(_)).
case(f(X, Y) =@= f(Y, X)).
case(f(X, X) =@= f(X, _)).
case(compare(_, f(a), g(a))).
case(compare(_, f(a, b), g(a))).
case(compare(_, 1.0, 1)).
case(subsumes_term(f(_), f(a))).
case(subsumes_term(f(a), f(_))).
case(subsumes_term(f(X, X), f(_, _))).
case(functor(f(a, b), _, _)).
case(functor(_, f, 2)).
case(functor(_, 1, 0)).
case(functor(_, _, _)).
case(arg(_, f(a, b), _)).
case(arg(3, f(a, b), _)).
case(arg(0, f(a, b), _)).
case(f(a, _) =.. _).
case(_ =.. [g, 1, _]).
case(_ =.. [1]).
case(_ =.. _).
case(copy_term(f(X, _, X), _)).
case(term_variables(f(X, g(_, X)), _)).
case(length([a, b], _)).
case(length(_, 2)).
case(length([a|_], 3)).
case(once((length(_, N), N > 1))).
case(length(a, _)).
case(sort([c, 1, b, 2.5, f(x), a, 1, g(a, b), 10], _)).
case(msort([b, a, b], _)).
case(keysort([b-1, a-2, b-0, a-1], _)).
case(keysort([a], _)).
case(sort(_, _)).
case(sort(0, @>=, [1, 3, 2, 3], _)).
case(sort(1, @<, [f(2, a), f(1, b), f(2, c)], _)).
case(predsort(by_length, [ccc, a, bb, dd], _)).

case(findall(X, age(X, 31), _)).
case(findall(X-_, member(X, [1, 2]), _)).
case(findall(X, member(X, [1, 2]), _, [end])).
case(bagof(X, age(X, _), _)).
case(bagof(X, Y^age(X, Y), _)).
case(bagof(X, likes(X, _), _)).
case(bagof(X, age(X, 0), _)).
case(setof(X, likes(X, _), _)).
case(setof(A-X, age(X, A), _)).
case(setof(A-Xs, setof(X, age(X, A), Xs), _)).
case((G = Y^likes(X, Y), setof(X, G, _))).
case(aggregate_all(count, likes(_, _), _)).
case(aggregate_all(count, fail, _)).
case(aggregate_all(sum(A * 2), age(_, A), _)).
case(aggregate_all(max(A), age(_, A), _)).
case(aggregate_all(min(A), age(_, A), _)).
case(aggregate_all(max(A), age(zed, A), _)).
case(aggregate_all(max(A, X), age(X, A), _)).
case(aggregate_all(min(A, X), age(X, A), _)).
case(aggregate_all(bag(X), likes(X, _), _)).
case(aggregate_all(set(X), likes(X, _), _)).

case(atom_length(hello, _)).
case(atom_length(123, _)).
case(atom_chars(abc, _)).
case(atom_chars(_, [a, b])).
case(atom_codes(abc, _)).
case(atom_codes(_, [])).
case(char_code(_, 97)).
case(char_code(a, _)).
case(atom_number('12', _)).
case(atom_number('-1.5e3', _)).
case(atom_number('0x1F', _)).
case(atom_number(abc, _)).
case(number_codes(_, "42")).
case(number_chars(_, [a])).
case(name(_, "17")).
case(atom_string(abc, _)).
case(number_string(_, "7")).
case(string_chars(_, [a, b])).
case(string_codes("ab", _)).
case(string_to_atom("ab", _)).
case(string_length("añb", _)).
case(upcase_atom('hello w', _)).
case(string_lower("ABC", _)).
case(atom_concat(a, 1, _)).
case(atom_concat(_, _, ab)).
case(atom_concat(a, _, abc)).
case(atom_concat(_, c, abc)).
case(atom_concat(_, c, _)).
case(string_concat("a", b, _)).
case(sub_atom(abc, _, _, _, _)).
case(sub_atom(banana, _, _, _, ana)).
case(sub_atom(hello, 1, 3, _, _)).
case(sub_atom(hello, _, 2, 0, _)).
case(sub_atom(hello, 9, _, _, _)).
case(sub_string("hello", 0, _, 2, _)).
case(atomic_list_concat([a, 1, "s", 2.5], _)).
case(atomic_list_concat([a, b], ', ', _)).
case(atomic_list_concat(_, ',', 'a,b,,c')).
case(atomic_list_concat([a, _], _)).
case(split_string("a, b ,c", ",", " ", _)).
case(split_string("  a b  ", "", " ", _)).
case(term_to_atom(f(a, 'B c', [1]), _)).
case(term_to_atom(_, 'g(X, Y, X)')).
case(format(atom(_), "~w and ~q~n", ['A', 'B'])).
case(format(atom(_), "~a ~s ~c ~~", [abc, [104, 105], 33])).
case(format(atom(_), "~d ~2d ~D", [12, 314, 1234567])).
case(format(atom(_), "~2f ~3e ~0f", [3.14159, 100.0, 7])).
case(format(atom(_), "~w~t~8|~w~t~6+~w", [ab, cd, e])).
case(format(atom(_), "~t~w~6|~`-t~10|", [ab])).
case(format(string(_), "~*c~i~w", [3, 120, skipped, end])).
case(format(atom(_), "~w", hello)).
case(format(atom(_), "~w ~w", [a])).

case(member(_, [a, b, c])).
case(memberchk(f(_), [g(1), f(2), f(3)])).
case(append(_, _, [1, 2])).
case(append([[1], [], [2, 3]], _)).
case(prefix(_, [1, 2])).
case(select(_, [a, b, c], _)).
case(select(b, [a, b, b], x, _)).
case(selectchk(b, [a, b, b], _)).
case(selectchk(b, [a, b, b], x, _)).
case(nextto(_, _, [1, 2, 3])).
case(delete([a, f(1), b, f(2)], f(_), _)).
case(nth0(_, [a, b], _)).
case(nth1(2, [a, b, c], _)).
case(nth1(0, [a], _)).
case(nth0(_, [a, b], _, _)).
case(nth1(2, _, x, [a, b])).
case(last([1, 2, 3], _)).
case(proper_length([a|_], _)).
case(same_length([a, b], _)).
case(reverse([1, 2, 3], _)).
case(permutation([1, 2, 3], _)).
case(flatten([a, [b, [c, _]], [], d], _)).
case(max_member(_, [a, f(x), 3])).
case(min_member(_, [a, f(x), 3])).
case(sum_list([1, 2.5], _)).
case(sumlist([], _)).
case(max_list([1, 3, 2], _)).
case(min_list([], _)).
case(numlist(2, 5, _)).
case(is_set([a, b, a])).
case(is_set([a, b])).
case(list_to_set([b, a, b, c, a], _)).
case(intersection([a, b, c], [c, a], _)).
case(union([a, b], [b, c], _)).
case(subtract([a, b, c], [b], _)).
case(subset([a], [b, a])).
case(pairs_keys_values(_, [a, b], [1, 2])).
case(group_pairs_by_key([a-1, a-2, b-3], _)).
case(maplist(small, [1, 2])).
case(maplist(double, [1, 2], _)).
case(maplist(add, [1, 2], [3, 4], _)).
case(maplist(add, [1], [2], [3], _)).
case(include(small, [1, 5, 2], _)).
case(exclude(small, [1, 5, 2], _)).
case(partition(small, [1, 5, 2], _, _)).
case(partition(versus(2), [1, 2, 3], _, _, _)).
case(convlist(half, [1, 2, 4], _)).
case(foldl(add, [1, 2, 3], 0, _)).
case(foldl(add, [1, 2], [3, 4], 0, _)).
case(scanl(add, [1, 2, 3], 0, _)).
case(\+ \+ (list_to_assoc([b-2, a-1], A), put_assoc(c, A, 3, B), get_assoc(c, B, 3), \+ get_assoc(c, A, _))).
case(findall(L, (list_to_assoc([d-4, b-2, a-1, c-3, e-5], A), put_assoc(b, A, 9, B), assoc_to_list(B, L)), _)).
case(findall(K-M, (list_to_assoc([b-2, a-1, c-3], A), min_assoc(A, K, _), max_assoc(A, M, _)), _)).

case(phrase(digits(_), [0'1, 0'2], _)).
case(phrase(greeting, _)).
case(phrase(greeting, [hello, world, again], _)).
case(phrase(peek(_), [a, b], _)).
case(phrase(ab, [0'a, 0'a], _)).
case(phrase(either(_), [b], _)).
case(phrase(many(digit, _), [0'7])).
case(phrase(([a], digit(_)), [a, 0'3])).

% Sequences of solutions, differences and lambdas
case(limit(2, between(1, inf, _))).
case(limit(0, member(_, [a]))).
case(limit(5, member(_, [a, a]))).
case(distinct(member(_, [b, a, b]))).
case(distinct(K, member(K-_, [b-1, a-2, b-3]))).
case(order_by([desc(V)], member(_-V, [a-1, b-2, c-1]))).
case(order_by([asc(K), desc(V)], member(K-V, [b-1, a-1, b-2, a-3]))).
case(aggregate(count, V^member(_-V, [b-1, a-2, b-3]), _)).
case(aggregate(max(V), member(_-V, [b-1, a-2, b-3]), _)).
case(aggregate(bag(V), K^member(K-V, [b-1, a-2, b-3]), _)).
case(aggregate(count, member(_, []), _)).
case((dif(X, Y), member(X, [a, b]), member(Y, [a, b]))).
case((dif(X, a), member(X, [a, b, c]), !)).
case((dif(f(X, Y), f(a, b)), member(X-Y, [a-b, a-c, c-b]))).
case(dif(a, a)).
case(maplist([X, Y]>>(Y is X * 2), [1, 2], _)).
case(foldl([X, A, B]>>(B is A + X), [1, 2], 0, _)).
case(maplist([X]>>succ(X), [1, 2], _)).
case(maplist({}/[X]>>(X = Z, Z = X), [1, 2])).
case(maplist({Z}/[X]>>(X = Z), [1, 2])).
