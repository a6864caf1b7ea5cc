from fastapi import FastAPI

app = FastAPI()
best: dict[str, int] = {}
MAX_SCORE = 50_000


@app.post("/scores/{player}")
def submit(player: str, score: int) -> int:
    score = min(score, MAX_SCORE)
    best[player] = max(score, best.get(player, 0))
    return best[player]
