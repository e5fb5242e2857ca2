"""About a minute of ordinary English, for enrolling with a model that can write any word.

Between them the sentences hold every English phoneme at least twice, and so every viseme.
"""

EVERYDAY_SENTENCES = (
    "please bring me a cup of warm water",
    "the weather should be fine on friday",
    "we usually watch a movie before bed",
    "my brother found a new job in town",
    "could you show me the way to the beach",
    "thank you both for the lovely gift",
    "the boy put his toys in a large box",
    "how much does the blue shirt cost",
    "i think she will visit us next month",
    "it was a pleasure to meet your family",
    "they enjoy fresh orange juice",
    "our children are playing outside",
    "move the small chair over there",
    "he took a very good photo of the zoo",
    "what time do the shops open",
    "five people were waiting for the bus",
    "just give me a moment to choose",
    "her voice was quiet and calm",
    "i would rather walk home than drive",
    "maybe we can have lunch on thursday",
    "put the green book back on the shelf",
    "are you going away this weekend",
    "my father often forgets his keys",
    "we had fish and chips for dinner",
    "please speak a little more slowly",
)
