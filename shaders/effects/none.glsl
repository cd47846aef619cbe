/*{
  "summary": "The model as it is.",
  "showcase": {"turns": 1}
}*/
