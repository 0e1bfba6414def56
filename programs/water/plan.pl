% plan.pl
:- consult(town).

route(works, hospital, 300).
route(market, harbour, 150).
route(hill, lighthouse, 200).

?::build(A, B) :- route(A, B, _).
open(A, B) :- build(A, B).

utility(build(A, B), -Cost) :- route(A, B, Cost).
utility(dry(D), -2000) :- district(D).
utility(dry(hospital), -50000).
