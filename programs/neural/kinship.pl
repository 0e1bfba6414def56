% A story has facts such as said(ann, mother, eve), which means that Ann's mother is Eve.

kin(X, Relation, Y) :- said(X, Relation, Y).
kin(X, Relation, Z) :- kin(X, A, Y), said(Y, B, Z), is_a(A, B, Relation).

% What one's A's B is, as one's mother's son is one's brother. All 400 of these rules are learned.
t(_, A, B)::is_a(A, B, father); t(_, A, B)::is_a(A, B, mother);
t(_, A, B)::is_a(A, B, son); t(_, A, B)::is_a(A, B, daughter);
t(_, A, B)::is_a(A, B, brother); t(_, A, B)::is_a(A, B, sister);
t(_, A, B)::is_a(A, B, husband); t(_, A, B)::is_a(A, B, wife);
t(_, A, B)::is_a(A, B, grandfather); t(_, A, B)::is_a(A, B, grandmother);
t(_, A, B)::is_a(A, B, grandson); t(_, A, B)::is_a(A, B, granddaughter);
t(_, A, B)::is_a(A, B, uncle); t(_, A, B)::is_a(A, B, aunt);
t(_, A, B)::is_a(A, B, nephew); t(_, A, B)::is_a(A, B, niece);
t(_, A, B)::is_a(A, B, father_in_law); t(_, A, B)::is_a(A, B, mother_in_law);
t(_, A, B)::is_a(A, B, son_in_law); t(_, A, B)::is_a(A, B, daughter_in_law) :-
    relation(A), relation(B).

relation(R) :-
    member(R, [
        father, mother, son, daughter, brother, sister, husband, wife,
        grandfather, grandmother, grandson, granddaughter, uncle, aunt, nephew, niece,
        father_in_law, mother_in_law, son_in_law, daughter_in_law
    ]).
