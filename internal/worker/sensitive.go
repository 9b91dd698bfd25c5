package worker

import "context"

// TouchedSensitive names the ignored files, such as .env, that the last turn in
// an agent's lane changed or made. They are in no Reply's tree.
func (l *Local) TouchedSensitive(ctx context.Context, lane int) ([]string, error) {
	s, err := l.take(ctx, agentLane, lane)
	if err != nil {
		return nil, err
	}
	defer s.release()
	return s.lane.TouchedSensitive(ctx)
}
