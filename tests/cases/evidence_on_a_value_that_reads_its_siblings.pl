% s(0), s(1) and s(2) exclude each other, and s(2) needs both others false: it never holds.
%? error evidence
0.5::g.
0.5::h.
s(0) :- g, h.
s(1) :- \+s(0).
s(2) :- \+s(1), \+s(0).
s(2) :- s(1), s(0).
evidence(s(2)).
query(g).
