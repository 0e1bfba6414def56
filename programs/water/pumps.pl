% pumps.pl
:- consult(power).

pump(p1). pump(p2). pump(p3). pump(p4).

0.05::broken(P) :- pump(P).
runs(P) :- pump(P), power, \+broken(P).

0.6::needed(1); 0.3::needed(2); 0.1::needed(3).

running(N) :- aggregate_all(count, runs(_), N).
pressure :- needed(K), running(N), N >= K.
