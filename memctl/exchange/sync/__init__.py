"""One scope on several machines, by way of any git remote. Start reading at `run`.

"Here" is this machine and "there" is the remote. A place is the hash of a path, under which the
path's revisions lie. Notes are the side files that travel, such as proposals and settings.

Running a sync
    run          one sync of one scope: fetch, commit here, push
    several      one scope or all of them, with each result noted
    report       what a sync tells its caller

Choosing the remote
    choosing     which remote to use, and whether personal memory may go there
    remotes      the remote that is remembered for each scope
    scopes       the scopes that have a remote
    addresses    whether two URLs name one repository
    project      the project's git config
    sharing      keeps a synced space out of the project's commits

Talking to git
    git          reads and pushes one branch
    running      runs git, with a time limit
    environment  git's variables, passwords among them
    committing   the identity and the signature of the pushed commit
    refusals     turns git's complaints into errors

Reading only what has changed
    gathering    chooses the places to read, and reads them on both sides
    holdings     what one side has at those places
    snapshot     the remote's branch as a scope in memory
    in_step      the note of what this machine had at the last sync
    kept         the copy of the remote's objects from the last sync
    keeping      loads and saves that note and that copy
    watching     whether others' writes have spoilt a plan
    losses       whether files have vanished or were removed on purpose

Planning the two commits
    planning     records and notes together
    records      the records and their history, place by place
    sides        the commit that is being put together for one side
    merging      what one path holds when two histories meet
    moves        finds the records that were moved apart
    joining      makes one record of each of those
    relinking    keeps the links to them right
    passages     purges of passages that only one side knows of
    last_sync    the notes that the remote had last time, as the base of a merge
    settings     merges a scope's settings

Between syncs
    automatic    serves the requests that hooks leave
    attempts     how each scope's syncs have gone
    notices      tells the user once of a failure
    status       where each scope stands
    unsent       what has changed here since the last sync

`worktrees` uses the same planning, without a remote, to move records out of a linked worktree.
"""
