package grep

import (
	"context"
	"encoding/binary"
	"regexp/syntax"
	"slices"
	"unicode/utf8"
)

// An automaton is a deterministic form of a regular expression, built as the
// text calls for it. Each of its states stands for a set of the program's
// instructions. Working out a move is slow, but it is then kept in a table.
type automaton struct {
	prog     *syntax.Prog
	anchored bool // a match can start only at the start of the line

	states     []state
	ids        map[state]stateID
	moves      []stateID // at stateID + byte; only those for ASCII are filled in
	wideMoves  map[wideMove]stateID
	bytesInUse int

	reached []bool // by instruction, while a move is worked out
}

// A state is the instructions that wait for the next character, two bytes each,
// and what ^ and \b need to know of the character before.
type state struct {
	waiting  string
	previous rune // endOfLine, 'a' for any word character, or ' '
}

// A stateID is the offset of a state's row in the table of moves.
type stateID int32

const (
	rowSize = 256

	unknown stateID = 0
	matched stateID = -1
	failed  stateID = -2
	start   stateID = rowSize

	endOfLine rune = -1 // before the first character and after the last

	// Past this size, the table is emptied and built again.
	maxTableBytes = 4 << 20
)

type wideMove struct {
	from stateID
	char rune
}

func newAutomaton(prog *syntax.Prog) *automaton {
	a := &automaton{prog: prog, anchored: prog.StartCond()&syntax.EmptyBeginText != 0, reached: make([]bool, len(prog.Inst))}
	a.reset()
	return a
}

func (a *automaton) reset() {
	// The first row is unused, so that unknown is no state's id.
	a.states, a.moves = append(a.states[:0], state{}), append(a.moves[:0], make([]stateID, rowSize)...)
	a.ids, a.wideMoves, a.bytesInUse = map[state]stateID{}, map[wideMove]stateID{}, 0
	a.idOf(state{previous: endOfLine})
}

func (a *automaton) idOf(s state) stateID {
	id, ok := a.ids[s]
	if !ok {
		id = stateID(len(a.moves))
		a.ids[s], a.states = id, append(a.states, s)
		a.moves = append(a.moves, make([]stateID, rowSize)...)
		a.bytesInUse += 4*rowSize + len(s.waiting)
	}
	return id
}

// match returns the first offset in line at which a match ends, or -1.
func (a *automaton) match(ctx context.Context, line []byte) (int, error) {
	at := start
	for i := 0; ; {
		moves := a.moves
		for ; i < len(line); i++ {
			next := moves[int(at)+int(line[i])]
			if next <= unknown {
				break
			}
			at = next
		}

		// No line holds a newline, so its column is free for the line's end.
		char, size, column := endOfLine, 0, '\n'
		if i < len(line) {
			char, size = utf8.DecodeRune(line[i:])
			column = char
		}
		next := a.lookUp(at, column)
		if next == unknown {
			if err := ctx.Err(); err != nil {
				return -1, err
			}
			next = a.learn(at, char, column)
		}
		switch next {
		case matched:
			return i, nil
		case failed:
			return -1, nil
		}
		at, i = next, i+size
	}
}

func (a *automaton) lookUp(from stateID, column rune) stateID {
	if column < utf8.RuneSelf {
		return a.moves[int(from)+int(column)]
	}
	return a.wideMoves[wideMove{from, column}]
}

// learn works out the move on char, and keeps it in the given column.
func (a *automaton) learn(from stateID, char, column rune) stateID {
	s := a.states[from/rowSize]
	if a.bytesInUse > maxTableBytes {
		a.reset()
		from = a.idOf(s)
	}
	next := a.move(s, char)
	if column < utf8.RuneSelf {
		a.moves[int(from)+int(column)] = next
	} else {
		a.wideMoves[wideMove{from, column}] = next
		a.bytesInUse += 32
	}
	return next
}

// move follows the instructions that wait in s as far as they go without
// reading, and returns the state of those that then accept char.
func (a *automaton) move(s state, char rune) stateID {
	todo := []uint32{uint32(a.prog.Start)} // a match may start at any character
	for i := 0; i < len(s.waiting); i += 2 {
		todo = append(todo, uint32(s.waiting[i])<<8|uint32(s.waiting[i+1]))
	}
	clear(a.reached)
	var next []uint32
	for len(todo) > 0 {
		pc := todo[len(todo)-1]
		todo = todo[:len(todo)-1]
		if a.reached[pc] {
			continue
		}
		a.reached[pc] = true
		switch inst := &a.prog.Inst[pc]; inst.Op {
		case syntax.InstMatch:
			return matched
		case syntax.InstAlt, syntax.InstAltMatch:
			todo = append(todo, inst.Out, inst.Arg)
		case syntax.InstCapture, syntax.InstNop:
			todo = append(todo, inst.Out)
		case syntax.InstEmptyWidth:
			if inst.MatchEmptyWidth(s.previous, char) {
				todo = append(todo, inst.Out)
			}
		case syntax.InstRune, syntax.InstRune1, syntax.InstRuneAny, syntax.InstRuneAnyNotNL:
			if inst.MatchRune(char) {
				next = append(next, inst.Out)
			}
		}
	}
	if char == endOfLine || a.anchored && len(next) == 0 {
		return failed
	}
	slices.Sort(next)
	var waiting []byte
	for _, pc := range slices.Compact(next) {
		waiting = binary.BigEndian.AppendUint16(waiting, uint16(pc))
	}
	previous := ' '
	if syntax.IsWordChar(char) {
		previous = 'a'
	}
	return a.idOf(state{string(waiting), previous})
}
