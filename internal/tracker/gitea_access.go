package tracker

import (
	"context"
	"fmt"
	"net/http"
	"slices"

	sdk "code.gitea.io/sdk/gitea"
)

func writes(mode sdk.AccessMode) bool {
	return mode == sdk.AccessModeWrite || mode == sdk.AccessModeAdmin || mode == sdk.AccessModeOwner
}

// writesTo reports whether a team may write to one part of the repository.
func writesTo(team *sdk.Team, unit sdk.RepoUnitType) bool {
	return team.Permission == sdk.AccessModeAdmin || team.Permission == sdk.AccessModeOwner || writes(sdk.AccessMode(team.UnitsMap[string(unit)]))
}

func cannotPush(team *sdk.Team) bool { return !writesTo(team, sdk.RepoUnitCode) }

func (g *gitea) teams(ctx context.Context) ([]*sdk.Team, error) {
	teams, err := unwrap(g.client(ctx).GetRepoTeams(g.owner, g.name))
	if Status(err) == http.StatusMethodNotAllowed { // a person's repository has none
		return nil, nil
	}
	return teams, err
}

// MayWrite asks for the user's permission, which only an administrator of the repository may do. That answer omits
// access through a team's per-unit rights. So it falls back to the list of assignees, which holds the writers and all
// team members. If some team cannot push, only team membership can tell them apart.
func (g *gitea) MayWrite(ctx context.Context, user string) (bool, error) {
	c := g.client(ctx)
	p, err := unwrap(c.CollaboratorPermission(g.owner, g.name, user))
	isAdmin := Status(err) != http.StatusForbidden
	if isAdmin && (err != nil || p == nil || writes(p.Permission)) {
		return err == nil && p != nil, unlessGone(err)
	}
	teams, err := g.teams(ctx)
	if err != nil {
		return false, err
	}
	switch i := slices.IndexFunc(teams, cannotPush); {
	case i >= 0 && isAdmin:
		return g.inAny(ctx, slices.DeleteFunc(teams, cannotPush), user)
	case i >= 0:
		return false, &Error{Host: g.server, Status: http.StatusForbidden, Message: fmt.Sprintf(
			"only an administrator of %s/%s can tell those who may write from the team %s: make the user of %s one", g.owner, g.name, teams[i].Name, giteaToken)}
	}
	assignees, err := unwrap(c.GetAssignees(g.owner, g.name))
	return slices.ContainsFunc(assignees, func(u *sdk.User) bool { return login(u) == user }), err
}

// inAny reports whether the user is in one of the teams, as far as the token can see.
func (g *gitea) inAny(ctx context.Context, teams []*sdk.Team, user string) (bool, error) {
	for _, team := range teams {
		if _, err := unwrap(g.client(ctx).GetTeamMember(team.ID, user)); !Gone(err) && Status(err) != http.StatusForbidden {
			return err == nil, err
		}
	}
	return false, nil
}

// hasTriage reports whether a team that cannot push may edit other people's text in the issue or pull request.
func (g *gitea) hasTriage(ctx context.Context, on Ref) (bool, error) {
	unit := sdk.RepoUnitIssues
	if on.Pull {
		unit = sdk.RepoUnitPulls
	}
	teams, err := g.teams(ctx)
	return slices.ContainsFunc(teams, func(team *sdk.Team) bool { return cannotPush(team) && writesTo(team, unit) }), err
}
