% A probabilistic grammar. The second sentence has two parses, and their probabilities add up.
%? says([she,saw,stars]) 0.096
%? says([she,saw,stars,with,telescopes]) 0.0072

% One choice of rule for each symbol at each place in the derivation.
expands(_, s, [np, vp]).
0.8::expands(At, vp, [[saw], np]); 0.2::expands(At, vp, [[saw], np, pp]).
0.4::expands(At, np, [[she]]); 0.3::expands(At, np, [[stars]]);
    0.1::expands(At, np, [[telescopes]]); 0.2::expands(At, np, [noun, pp]).
0.75::expands(At, noun, [[stars]]); 0.25::expands(At, noun, [[telescopes]]).
expands(_, pp, [[with], np]).

% A symbol is known by the words that remain where it starts.
derives([], Words, Words).
derives([[Word]|Symbols], [Word|Words], Rest) :- derives(Symbols, Words, Rest).
derives([Symbol|Symbols], Words, Rest) :-
    expands(Words, Symbol, Parts),
    derives(Parts, Words, Middle),
    derives(Symbols, Middle, Rest).

says(Words) :- derives([s], Words, []).

query(says([she, saw, stars])).
query(says([she, saw, stars, with, telescopes])).
