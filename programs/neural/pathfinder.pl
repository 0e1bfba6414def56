% A picture is cut into the cells of a grid, and the gaps between them. A cell may show a dot, and
% a gap a dash. The facts gap(G, A, B), which are added to this program, say what lies between what.

nn(dots, [cell(A)]) :: dot(A).
nn(dashes, [gap(G)]) :: dash(G).

linked(A, B) :- gap(G, A, B), dash(G).
linked(A, B) :- gap(G, B, A), dash(G).

path(A, B) :- linked(A, B).
path(A, C) :- path(A, B), linked(B, C).

joined :- path(A, B), A \= B, dot(A), dot(B).
